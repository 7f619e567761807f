wire_sources = files(
  'array.c', 'complaint.c', 'encode.c', 'encode_binary.c', 'encode_text.c', 'form.c', 'input.c',
  'layout.c', 'message.c', 'npy.c', 'parameters.c', 'rows.c', 'spool.c', 'table.c', 'transform.c',
  'value.c',
)
