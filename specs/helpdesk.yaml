services:
  desk:
    openapi: openapi/helpdesk.yaml
    idempotency_key: Idempotency-Key

tools:
  search_articles:
    description: Search the help centre's articles.
    use_when: the user asks how to install, clean, repair or return a product
    avoid_when: the question is about their own order or ticket
    questions:
      - How do I stop my lamp from flickering?
    request:
      service: desk
      operation: searchArticles
      with: {locale: en}
      paginate: {items: page.results, next: page.next, param: after, max_items: 5, max_pages: 3}
    result:
      each: response
      line: "- {item.title} ({item.url}): {truncate(item.excerpt, 200)}"
      empty: No article matches "{q}".
    tests:
      - name: follows the cursor
        args: {q: flicker}
        replies:
          - json: {results: [{title: Flicker, url: /a/1, excerpt: Check the dimmer.}], next: c1}
          - json: {results: [{title: Bulbs, url: /a/2, excerpt: Use LED bulbs.}], next: null}
        requests:
          - query: {q: flicker, locale: en}
          - query: {q: flicker, locale: en, after: c1}
        result: |
          - Flicker (/a/1): Check the dimmer.
          - Bulbs (/a/2): Use LED bulbs.

  list_my_tickets:
    description: List the customer's own support tickets.
    use_when: the user asks about a problem that they reported earlier
    avoid_when: they want to report a new problem; use create_ticket
    questions:
      - Has anyone answered my ticket?
    steps:
      - require: context.user_id
        else: The user must sign in first.
      - request:
          service: desk
          operation: listTickets
          with: {requester: "{context.user_id}"}
        as: response
    result: {each: response, line: "#{item.id} {item.subject} ({item.status})", empty: No tickets., limit: 20}
    tests:
      - name: asks for this customer only
        args: {status: open}
        context: {user_id: u-7}
        replies: [{json: [{id: 5, subject: Lamp hums, status: open}]}]
        requests: [{query: {requester: u-7, status: open}}]
        result: "#5 Lamp hums (open)"

  create_ticket:
    description: Create a support ticket for the customer.
    use_when: the user wants a person to look into a problem
    avoid_when: a help article answers it, or they have a ticket about it already
    questions:
      - Please open a ticket, my lamp arrived broken.
    confirm: "Create the ticket \"{subject}\" with {priority or 'normal'} priority: {details or 'no details'}"
    limits: {per_day: 10, per: context.user_id}
    steps:
      - require: context.user_id
        else: The user must sign in first.
      - request:
          service: desk
          operation: listTickets
          with: {requester: "{context.user_id}", status: open}
        as: open_tickets
      - require: len(open_tickets) < 5
        else: The customer already has five open tickets.
      - request:
          service: desk
          operation: createTicket
          with: {requester: "{context.user_id}"}
        as: ticket
    result: "Created ticket #{ticket.id}."
    tests:
      - name: stops at a draft
        args: {subject: Lamp flickers}
        context: {user_id: u-7}
        replies: [{json: []}]
        draft: 'Create the ticket "Lamp flickers" with normal priority: no details'
      - name: writes once approved
        args: {subject: Lamp flickers}
        context: {user_id: u-7}
        approve: true
        replies: [{json: []}, {json: []}, {status: 201, json: {id: 77}}]
        requests:
          - method: GET
          - method: GET
          - {method: POST, path: /tickets, json: {requester: u-7, subject: Lamp flickers}}
        result: "Created ticket #77."
