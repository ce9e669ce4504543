# The tools that the MCP conformance suite calls, by the names that it expects.
name: conformance
services: {api: {}}
tools:
  test_simple_text: {description: Get a text., result: A text.}
  test_image_content:
    description: Get an image.
    result: &image
      file: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
      name: pixel.png
  test_audio_content:
    description: Get a sound.
    result: {file: "data:audio/wav;base64,UklGRgQAAABXQVZF", name: silence.wav}
  test_embedded_resource:
    description: Get a file.
    result: &file {file: A note., name: note.txt}
  test_multiple_content_types:
    description: Get a text, an image and a file.
    result: [A text., *image, *file]
  test_error_handling:
    description: Fail.
    steps: [{require: today() == '', else: It failed.}]
    result: Done.
  test_tool_with_progress:
    description: Wait for a job.
    request: {service: api, get: /job, poll: {until: response.done, every: 0.01}}
    result: Done.
  test_elicitation:
    description: Send a message.
    args: {message: {type: string}}
    request: {service: api, post: /messages, text: "{message}"}
  test_input_required_result_elicitation: &write
    description: Start a job.
    request: {service: api, post: /jobs}
  test_input_required_result_request_state: *write
  test_input_required_result_tampered_state: *write
  test_streaming_elicitation: *write
  test_logging_tool: {description: Get a text., result: A text.}
