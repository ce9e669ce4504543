name: flows

services:
  api: {base_url: "http://127.0.0.1:9"}

tools:
  wait_for:
    hidden: true
    args: {job: {type: string}}
    steps:
      - request:
          service: api
          get: "/jobs/{job}"
          poll: {until: "response.state == 'done'", every: 0.02}
        as: found
    data: {count: "{number(found.count)}"}

  stock:
    description: Count the stock of both halls.
    steps:
      - parallel:
          - {call: wait_for, with: {job: north}, as: north}
          - {call: wait_for, with: {job: south}, as: south}
    data: {total: "{north.count + south.count}", halls: [north, south]}
    result: "{north.count + south.count} in stock."

  recount:
    description: Have a hall counted again.
    args: {hall: {type: string}}
    steps:
      - if: hall == 'none'
        result: There is nothing to count.
      - require: hall != 'roof'
        else: That is no hall.
      - request: {service: api, post: /jobs, json: {hall: "{hall}"}}
      - {call: wait_for, with: {job: "{hall}"}, as: job}
    data: {count: "{job.count}"}
    result: Counted {job.count}.

  relay:
    description: Pass on whatever the server says.
    steps:
      - {request: {service: api, get: /anything}, as: reply}
    data: "{reply}"
    result: Relayed.

  attach:
    description: Attach what the server has, as a file of some type.
    args: {type: {type: string}}
    steps:
      - {request: {service: api, get: /anything, reply: {format: file}}, as: found}
    data: {file: "{found}"}
    result:
      - Attached.
      - {file: "{found}", name: "plan #1.bin", content_type: "{type}"}

  halves:
    description: Halve some numbers.
    args: {numbers: {type: array, items: {type: number}}}
    data: "{[n / 2 for n in numbers]}"
