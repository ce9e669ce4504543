name: ops

context:
  repo:
    type: string
    default: ops/oncall
    description: The Gitea repository whose issues are the incidents, and which holds the runbooks.

services:
  gitea:
    base_url: http://localhost:3000/api/v1
    auth: {bearer: {env: GITEA_TOKEN}}
  meilisearch:
    base_url: http://localhost:7700
    auth: {bearer: {env: MEILISEARCH_KEY}}
    errors: {4xx: "Meilisearch refused: {response.message}"}
  prometheus:
    base_url: http://localhost:9090
    errors: {4xx: "Prometheus refused: {response.error}"}

types:
  IncidentNumber: {type: integer, minimum: 1, description: "The incident's number, such as 12."}
  RunbookName:
    type: string
    pattern: "^[a-z0-9-]+(/[a-z0-9-]+)*$"
    description: The runbook's name, such as db/disk-full.
