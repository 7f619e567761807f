extends:
  - recommended-strict
rules:
  no-invalid-media-type-examples: error
  no-invalid-parameter-examples: error
  no-invalid-schema-examples: error
  # The daemon listens on loopback unless it is told otherwise.
  no-server-example.com: off
  info-license: off
  info-license-strict: off
