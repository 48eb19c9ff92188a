name: access-logs
elasticsearch:
  nodes: ${ES_URL}
source:
  type: file
  path: access.log
  format: lines
transforms:
  - type: regex   # the common and the combined log format
    pattern: |
      ^(?<client>\S+) \S+ (?:-|(?<user>\S+)) \[(?<time>[^\]]+)\] "(?:(?<method>[A-Z]+) (?<path>[^ ?"]+)\S* [^"]+|[^"]*)" (?<status>\d{3}) (?:-|(?<bytes>\d+))(?: "(?:-|(?<referrer>[^"]*))" "(?<agent>.*)")?$
  - type: filter
    drop: path == '/health'
  - type: convert
    types: {status: integer, bytes: integer, time: date}
    date_format: dd/MMM/yyyy:HH:mm:ss Z
  - type: drop
    fields: message
sink:
  type: index
  index: ${INDEX:-access-logs}
