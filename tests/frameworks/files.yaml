context: {upload: {type: file}}
services: {api: {}}
tools:
  plot:
    description: Plot the data.
    result:
      - Plotted.
      - {file: "data:image/png;base64,iVBORw0KGgo=", name: plot.png}
      - {file: "%PDF", name: report.pdf}
      - {file: "a,b", name: rows.csv}
  send:
    description: Send the attachment.
    request: {service: api, post: /files, json: {content: "{base64(context.upload)}"}}
    result: [Sent., {file: "{context.upload}"}]
