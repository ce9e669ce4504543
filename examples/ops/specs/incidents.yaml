tools:
  list_incidents:
    description: List incidents, newest first, with their total number.
    use_when: the user asks what is being worked on, or what was closed lately
    avoid_when: they look for incidents about a topic; use search_incidents
    args:
      state: {enum: [open, closed, all], default: open, description: Which incidents to list.}
      limit: {type: integer, minimum: 1, maximum: 100, default: 20, description: Most incidents to list.}
    request:
      service: gitea
      get: "/repos/{context.repo:path}/issues"
      query: {type: issues, state: "{state}", limit: 50}
      paginate: {items: page, max_items: "{limit}"}
      meta: reply
    result:
      each: response
      header: "{reply.headers['X-Total-Count']} in all:"
      line: "#{item.number} {item.title} ({item.state}, since {format_time(in_zone(item.created_at, 'UTC'), '%F %H:%M')} UTC)"
      empty: There are no such incidents.
    tests:
      - name: follows the pages
        replies:
          - json: [{number: 2, title: Disk full, state: open, created_at: "2031-03-04T10:30:00+01:00"}]
            headers: {X-Total-Count: 2, Link: '</repos/ops/oncall/issues?page=2>; rel="next"'}
          - json: [{number: 1, title: Slow API, state: open, created_at: "2031-03-03T08:00:00Z"}]
            headers: {X-Total-Count: 2}
        result: |
          2 in all:
          #2 Disk full (open, since 2031-03-04 09:30 UTC)
          #1 Slow API (open, since 2031-03-03 08:00 UTC)

  get_incident:
    description: Get one incident's description and its latest comments.
    use_when: the user asks what happened in an incident, or what has been tried
    avoid_when: its number is not known; use search_incidents
    args:
      number: {type: IncidentNumber}
    steps:
      - call: find_incident
        with: {number: "{number}"}
        as: incident
      - request: {service: gitea, get: "/repos/{context.repo:path}/issues/{number}/comments"}
        as: comments
    result:
      - "#{number} {incident.title} ({incident.state})"
      - {if: incident.body, line: "{truncate(incident.body, 2000)}"}
      - each: comments[-20:]
        header: "Comments ({len(comments)}), the latest last:"
        line: "- {item.user.login}: {truncate(item.body, 250)}"
        empty: No comments.
    tests:
      - args: {number: 7}
        replies:
          - json: {title: Disk full, state: open, body: On db-1.}
          - json: [{user: {login: ada}, body: Pruning logs.}]
        result: |
          #7 Disk full (open)
          On db-1.
          Comments (1), the latest last:
          - ada: Pruning logs.

  comment_on_incident:
    description: Add a comment to an incident's timeline.
    use_when: the user wants a finding or an action noted
    avoid_when: the incident is over; use close_incident
    args:
      number: {type: IncidentNumber}
      comment: {type: string, minLength: 1, description: "The comment, in Markdown."}
    confirm: "Comment on #{number} ({incident.title}): {comment}"
    steps:
      - call: find_incident
        with: {number: "{number}"}
        as: incident
      - request:
          service: gitea
          post: "/repos/{context.repo:path}/issues/{number}/comments"
          json: {body: "{comment}"}
        as: made
    result: "Commented: {made.html_url}"
    tests:
      - args: {number: 7, comment: Pruning logs.}
        replies: [{json: {title: Disk full, state: open}}]
        draft: "Comment on #7 (Disk full): Pruning logs."
      - name: makes no draft for an unknown incident
        args: {number: 8, comment: Pruning logs.}
        replies: [{status: 404}]
        error: "There is no incident #8."

  close_incident:
    description: Close an incident, recording how it was resolved.
    use_when: the user says that an incident is over
    avoid_when: work on it goes on; use comment_on_incident
    args:
      number: {type: IncidentNumber}
      resolution: {type: string, minLength: 1, description: "What fixed it, in a sentence or two."}
    confirm: "Close #{number} ({incident.title}) as resolved by: {resolution}"
    steps:
      - call: find_incident
        with: {number: "{number}"}
        as: incident
      - if: incident.state == 'closed'
        result: "#{number} is already closed."
      - call: comment_on_incident
        with: {number: "{number}", comment: "Resolved: {resolution}"}
      - request: {service: gitea, patch: "/repos/{context.repo:path}/issues/{number}", json: {state: closed}}
        as: closed
    result: "Closed #{number} after {seconds_between(closed.created_at, closed.closed_at) // 60} min."
    tests:
      - args: {number: 7, resolution: Pruned the logs.}
        approve: true
        steps: {incident: {title: Disk full, state: open}}
        replies:
          - {status: 201, json: {html_url: /7}}
          - json: {created_at: "2031-03-04T09:00:00Z", closed_at: "2031-03-04T10:45:00+01:00"}
        requests: [{json: {body: "Resolved: Pruned the logs."}}, {method: PATCH, json: {state: closed}}]
        result: "Closed #7 after 45 min."
      - name: leaves a closed incident alone
        args: {number: 7, resolution: Pruned the logs.}
        replies: [{json: {title: Disk full, state: closed}}]
        result: "#7 is already closed."

  open_incident:
    description: Open an incident for a firing alert, unless one is open for it already.
    use_when: the user wants an alert escalated or tracked
    avoid_when: they only ask what is firing; use list_alerts
    args:
      alert: {type: string, description: "The alert's name, such as DiskFull."}
    confirm: "Open the incident \"{title}\" for {[a.summary for a in firing]}"
    steps:
      - parallel:
          # An alert's value moves all the time. The incident holds the one from before the approval.
          - call: firing_alerts
            freeze: true
            as: all_firing
          - request:
              service: gitea
              get: "/repos/{context.repo:path}/issues"
              query: {type: issues, state: open, limit: 50}
              paginate: {items: page, max_items: 500}
            as: open_issues
      - let:
          firing: "[a for a in all_firing if a.name == alert]"
          title: "'Alert: ' + alert"
          known: first([i for i in open_issues if i.title == title])
      - require: firing
        else: "{alert} is not firing. Firing now: {unique(pluck(all_firing, 'name')) or 'nothing'}."
      - if: known
        result: "#{known.number} is already open for {alert}."
      - let:
          lines: "['- ' + a.summary + ' (value ' + text(a.value) + ', since ' + a.since + ')' for a in firing]"
      - request:
          service: gitea
          post: "/repos/{context.repo:path}/issues"
          json: {title: "{title}", body: "Firing at {now()}:\n\n{join(lines, '\\n')}"}
        as: issue
    result: "Opened #{issue.number}: {issue.html_url}"
    tests:
      - name: reads the alert once
        args: {alert: DiskFull}
        now: 2031-03-04T09:10:00Z
        approve: true
        replies:
          - json:
              data:
                alerts:
                  - labels: {alertname: DiskFull}
                    annotations: {summary: db-1 is nearly full}
                    state: firing
                    value: "9.7e-01"
                    activeAt: "2031-03-04T09:00:00Z"
          - json: []
          - json: []
          - {status: 201, json: {number: 7, html_url: /7}}
        requests:
          - path: /api/v1/alerts
          - method: GET
          - method: GET
          - json:
              title: "Alert: DiskFull"
              body: "Firing at 2031-03-04T09:10:00Z:\n\n- db-1 is nearly full (value 0.97, since 2031-03-04T09:00:00Z)"
        result: "Opened #7: /7"
      - name: opens no second incident
        args: {alert: DiskFull}
        steps: {all_firing: [{name: DiskFull}]}
        replies: [{json: [{number: 7, title: "Alert: DiskFull"}]}]
        result: "#7 is already open for DiskFull."

  find_incident:
    hidden: true
    args:
      number: {type: IncidentNumber}
    request:
      service: gitea
      get: "/repos/{context.repo:path}/issues/{number}"
      errors: {404: "There is no incident #{number}."}
    data: {title: "{response.title}", state: "{response.state}", body: "{response.body}"}
