# Quadmill's configuration. Paths are relative to this file, and ${VAR} reads the environment.
# Check it with "quadmill validate", run it once with "quadmill ingest", or keep it going with "quadmill daemon".

sources:
  - name: documents
    input_path: ./documents # a folder, a file, or s3://bucket/prefix/
    schedule: "*/5 * * * *" # when the daemon runs it
    pipeline: default # none, default, knowledge, resolved, or one under "pipelines"
    on_replaced: retract # when a file gets a new version, the old one's facts leave the graph
    # keep_last_good: true # unless the new version cannot be read
    # exclude: ["*.tmp", "~$*"] # the second is for Office's lock files
    # output_path: ./archive # keep a copy of each file
    # delete_from_input: true # then remove it from input_path

# history: 30d # remember what the graph said, for "quadmill changes" and --at

# Keep files and chunks in PostgreSQL too. It needs "npm install pg".
# outputs:
#   - { name: rag, type: postgres, url: "postgres://quadmill@127.0.0.1/rag" }

# For S3. Without this, the usual AWS_* variables, profiles and roles are used.
# s3:
#   endpoint: http://127.0.0.1:9000
#   access_key_id: ${S3_ACCESS_KEY}
#   secret_access_key: ${S3_SECRET_KEY}

# Where the daemon listens. Any address but loopback needs a token.
# server:
#   host: 127.0.0.1
#   port: 7879
#   token: ${QUADMILL_TOKEN}
#   tokens:
#     - { name: analyst, token: "${ANALYST_TOKEN}", can: [read] }
