# yaml-language-server: $schema=quadmill.schema.json

# An inbox in a bucket. Each object is archived, described in the graph, and then deleted from the inbox.
# The server must honour If-Match on DELETE, or the bucket must be versioned.

s3:
  endpoint: ${S3_ENDPOINT}
  access_key_id: ${S3_ACCESS_KEY}
  secret_access_key: ${S3_SECRET_KEY}

sources:
  - name: inbox
    input_path: s3://lake/inbox/
    output_path: s3://lake/archive/
    delete_from_input: true
    on_replaced: retract
    exclude: ["**/*.tmp", "**/*.part"]
    schedule: "*/5 6-22 * * mon-fri"
    timezone: Europe/Paris
    pipeline: reports

pipelines:
  reports:
    steps:
      - { id: text, type: text }
      - { id: metadata, type: metadata, after: [text] }
      - { id: chunk, type: chunk, after: [text], params: { max_chars: 2000 } }
