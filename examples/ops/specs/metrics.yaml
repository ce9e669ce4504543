tools:
  list_alerts:
    description: List the alerts that are firing now, oldest first.
    use_when: the user asks what is wrong, or why they were paged
    avoid_when: they ask how a value has moved; use summarize_metric
    steps:
      - call: firing_alerts
        as: alerts
    result:
      each: sorted(alerts, by='since')
      line: "- {item.name} ({item.severity}) for {seconds_between(item.since, now()) // 60} min: {item.summary}"
      empty: No alert is firing.
    tests:
      - name: leaves out those that are only pending
        now: 2031-03-04T09:10:00Z
        replies:
          - json:
              data:
                alerts:
                  - {labels: {alertname: SlowApi}, state: pending, value: "2e+00", activeAt: "2031-03-04T09:09:00Z"}
                  - labels: {alertname: DiskFull, severity: page}
                    annotations: {summary: db-1 is nearly full}
                    state: firing
                    value: "9.7e-01"
                    activeAt: "2031-03-04T08:59:30.123456789Z"
        result: "- DiskFull (page) for 10 min: db-1 is nearly full"

  summarize_metric:
    description: Summarize a PromQL query over the last minutes, with each series' latest, lowest, median and highest value.
    use_when: the user asks how high a value is, or how it has moved lately
    avoid_when: they ask what is firing; use list_alerts
    args:
      query: {type: string, minLength: 1, description: "A PromQL expression, such as rate(http_requests_total[5m])."}
      minutes: {type: integer, minimum: 1, maximum: 1440, default: 15, description: "How far to look back, in minutes."}
    steps:
      - request:
          service: prometheus
          get: /api/v1/query_range
          # A step of as many seconds as there are minutes always gives 61 samples.
          query: {query: "{query}", start: "{add_time(now(), minutes=-minutes)}", end: "{now()}", step: "{minutes}"}
        as: found
      # Samples come as text, and may be NaN or infinite.
      - let:
          series: >-
            [{'labels': json_text(s.metric), 'samples': [number(v[1]) for v in s.values if is_number(v[1])]}
             for s in found.data.result]
    result:
      each: series
      limit: 20
      line:
        - "{item.labels}"
        - if: item.samples
          line: >-
            latest {last(item.samples)}, lowest {min(item.samples)},
            median {median(item.samples)}, highest {max(item.samples)}
        - {if: not item.samples, line: no sample is a finite number}
      empty: Nothing matches that in the last {minutes} min.
    tests:
      - args: {query: load, minutes: 30}
        now: 2031-03-04T09:10:00Z
        replies:
          - json:
              data:
                result:
                  - {metric: {host: a}, values: [[1930381740.5, "3"], [1930381770.5, NaN], [1930381800.5, "1.5"]]}
                  - {metric: {host: b}, values: [[1930381800.5, +Inf]]}
        requests: [{query: {query: load, start: "2031-03-04T08:40:00Z", end: "2031-03-04T09:10:00Z", step: 30}}]
        result: |
          {"host":"a"}
          latest 1.5, lowest 1.5, median 2.25, highest 3
          {"host":"b"}
          no sample is a finite number

  firing_alerts:
    hidden: true
    request: {service: prometheus, get: /api/v1/alerts}
    data: >-
      {[{'name': a.labels.alertname, 'severity': a.labels.severity, 'since': a.activeAt,
         'summary': a.annotations.summary or a.labels.alertname,
         'value': number(a.value) if is_number(a.value) else a.value}
        for a in response.data.alerts if a.state == 'firing']}
