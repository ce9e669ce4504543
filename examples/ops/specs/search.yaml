tools:
  search_incidents:
    description: Search the titles and descriptions of past and present incidents, forgiving typos.
    use_when: the user asks whether something has happened before
    avoid_when: they ask what is open now; use list_incidents
    args:
      words: {type: string, minLength: 1, description: "What to look for, such as disk full."}
    request:
      service: meilisearch
      post: /indexes/incidents/search
      effect: read
      json: {q: "{words}", limit: 10}
      errors: {404: Nothing has been indexed yet. Use index_incidents first.}
    result:
      each: response.hits
      line: "#{item.number} {item.title} ({item.state})"
      empty: No indexed incident matches "{words}".
    tests:
      - args: {words: dsik}
        replies: [{json: {hits: [{number: 7, title: Disk full, state: closed}]}}]
        result: "#7 Disk full (closed)"

  index_incidents:
    description: Copy the newest 1,000 incidents into the search index, and wait until they can be found.
    use_when: search_incidents misses a recent incident, or has no index
    avoid_when: indexing is under way; use wait_for_indexing
    # It changes only a copy, so nobody is asked, and a budget holds it back instead.
    confirm: false
    limits: {per_hour: 20}
    steps:
      - request:
          service: gitea
          get: "/repos/{context.repo:path}/issues"
          query: {type: issues, state: all, limit: 50}
          paginate: {items: page, max_items: 1000, max_pages: 20}
        as: issues
      - if: not issues
        result: There are no incidents to index.
      - request:
          service: meilisearch
          post: /indexes/incidents/documents
          query: {primaryKey: number}
          json: "{[{'number': i.number, 'title': i.title, 'body': i.body, 'state': i.state} for i in issues]}"
        as: queued
      - call: wait_for_indexing
        with: {task: "{queued.taskUid}"}
        as: outcome
    result: "{outcome}"
    tests:
      - replies:
          - json: [{number: 7, title: Disk full, body: On db-1., state: open, comments: 3}]
          - {status: 202, json: {taskUid: 4}}
          - json: {status: processing}
          - json: {status: succeeded, details: {indexedDocuments: 1}}
        requests:
          - method: GET
          - json: [{number: 7, title: Disk full, body: On db-1., state: open}]
          - path: /tasks/4
          - path: /tasks/4
        result: "Incidents indexed: 1."

  wait_for_indexing:
    description: Wait up to 30 seconds for an indexing task to end, and report how it went.
    use_when: index_incidents said that its task is still running
    avoid_when: no task has been started; use index_incidents
    args:
      task: {type: integer, minimum: 0, description: The task number that index_incidents gave.}
    steps:
      - request:
          service: meilisearch
          get: "/tasks/{task}"
          poll:
            until: response.status not in ['enqueued', 'processing']
            every: 0.5
            else: "Task {task} is still running. Ask again with wait_for_indexing."
        as: job
      - require: job.status == 'succeeded'
        else: "Task {task} indexed nothing: {job.error.message or job.status}"
    result: "Incidents indexed: {job.details.indexedDocuments}."
    tests:
      - name: gives the reason for a failure
        args: {task: 4}
        replies: [{json: {status: enqueued}}, {json: {status: failed, error: {message: No space left.}}}]
        error: "Task 4 indexed nothing: No space left."
      - name: says how to ask again
        args: {task: 4}
        replies: [{json: {status: processing}, headers: {Retry-After: 60}}]
        error: Ask again with wait_for_indexing.
