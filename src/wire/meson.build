wire_sources = files(
  'message.c',
  'reply/encode.c', 'reply/encode_binary.c', 'reply/encode_text.c', 'reply/reply_chunks.c',
  'reply/reply_format.c', 'reply/table.c',
  'request/array.c', 'request/columns.c', 'request/input.c', 'request/multipart.c',
  'request/npy.c', 'request/parameters.c', 'request/ply_rows.c', 'request/row_pattern.c',
  'request/rows.c', 'request/text_cells.c', 'request/text_layout.c', 'request/text_rows.c',
  'request/transform.c', 'request/upload.c', 'request/value.c', 'request/value_error.c',
)
subdir('export')
