tools:
  read_runbook:
    description: Read a runbook, the team's written procedure for a kind of failure.
    use_when: the user asks what to do about an alert or a failure
    avoid_when: they ask what was done in a past incident; use search_incidents
    args:
      name: {type: RunbookName}
    steps:
      - request: {service: gitea, get: "/repos/{context.repo:path}/contents/runbooks/{name:path}.md", allow: [404]}
        as: file
      - if: file != null
        result: "{from_base64(file.content)}"
      - request: {service: gitea, get: "/repos/{context.repo:path}/git/trees/HEAD", query: {recursive: true}}
        as: listing
      - let:
          names: "[find(e.path, '^runbooks/(.+)[.]md$') for e in listing.tree]"
    result: "There is no runbook {name}. There are: {[n for n in names if n] or 'none'}."
    tests:
      - args: {name: db/disk-full}
        replies: [{json: {content: UHJ1bmUgdGhlIGxvZ3Mu}}]
        requests: [{path: /repos/ops/oncall/contents/runbooks/db/disk-full.md}]
        result: Prune the logs.
      - name: lists the others when it is missing
        args: {name: disk}
        replies: [{status: 404}, {json: {tree: [{path: README.md}, {path: runbooks/db/disk-full.md}]}}]
        result: "There is no runbook disk. There are: db/disk-full."

  save_runbook:
    description: Save a runbook as a commit, creating it or replacing its whole text.
    use_when: the user wants a procedure written down or corrected
    avoid_when: the note is about one incident only; use comment_on_incident
    args:
      name: {type: RunbookName}
      markdown: {type: string, minLength: 1, description: The runbook's whole new text.}
    confirm: "{'Replace' if old else 'Create'} the runbook {name} with: {markdown}"
    steps:
      - request: {service: gitea, get: "/repos/{context.repo:path}/contents/runbooks/{name:path}.md", allow: [404]}
        as: old
      - if: old != null and from_base64(old.content) == markdown
        result: "The runbook {name} already says that."
      - if: old == null
        request:
          service: gitea
          post: "/repos/{context.repo:path}/contents/runbooks/{name:path}.md"
          json: {content: "{base64(markdown)}", message: "Add the runbook {name}"}
        as: made
      # The write holds the old `sha`, so approval is refused if somebody has edited the file since.
      - if: old != null
        request:
          service: gitea
          put: "/repos/{context.repo:path}/contents/runbooks/{name:path}.md"
          json: {content: "{base64(markdown)}", sha: "{old.sha}", message: "Update the runbook {name}"}
        as: changed
    result: "{'Updated' if old else 'Created'} {name} in commit {(made or changed).commit.sha[:8]}."
    tests:
      - name: creates
        args: {name: disk, markdown: Prune the logs.}
        approve: true
        replies: [{status: 404}, {status: 404}, {status: 201, json: {commit: {sha: abcdef0123}}}]
        draft: "Create the runbook disk with: Prune the logs."
        result: Created disk in commit abcdef01.
      - name: updates
        args: {name: disk, markdown: Prune the logs.}
        approve: true
        replies:
          - json: {sha: f00d, content: T2xk}
          - json: {sha: f00d, content: T2xk}
          - json: {commit: {sha: abcdef0123}}
        requests:
          - method: GET
          - method: GET
          - {method: PUT, json: {content: UHJ1bmUgdGhlIGxvZ3Mu, sha: f00d, message: Update the runbook disk}}
        result: Updated disk in commit abcdef01.
