context: {upload: {type: file}}
services: {api: {}}
tools:
  plot:
    description: Plot the data.
    result:
      - Plotted.
      - {file: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==", name: plot.png}
      - {file: "%PDF-1", name: report.pdf}
      - {file: "a,b", name: rows.csv}
  send:
    description: Send the attachment.
    request: {service: api, post: /files, json: {content: "{base64(context.upload)}"}}
    result: [Sent., {file: "{context.upload}"}]
