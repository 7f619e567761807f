wire_sources = files(
  'message.c',
  'reply/encode.c', 'reply/encode_binary.c', 'reply/encode_text.c', 'reply/reply_chunks.c',
  'reply/reply_format.c', 'reply/table.c',
  'request/array.c', 'request/input.c', 'request/multipart.c', 'request/npy.c',
  'request/parameters.c', 'request/row_pattern.c', 'request/rows.c', 'request/transform.c',
  'request/upload.c', 'request/value.c', 'request/value_error.c',
)
