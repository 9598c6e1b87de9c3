# Sample content for .retro/measures.yaml. Keep the measures that fit, and point them at your files.
# `retro measure NAME --rows` then shows the figure, and what became of every row.

revenue:                          # the name by which an item cites it, as `measure: revenue`
  label: Sales in USD
  from: data/sales.csv            # CSV, TSV, JSON or JSON Lines, also .gz; Parquet; .xlsx; SQLite
  time: Created date (UTC)        # the column that puts a row in a week
  of: Status <> 'refunded'        # SQL: 'a text', "A Column", a nested.field
  value: sum(Amount)              # or median(…), count(DISTINCT …) and so on. Default: count(*)

cta-posts:
  label: Posts in the CTA format
  from: data/posts.jsonl
  time: postedAt
  of: medium = 'bluesky'          # the whole
  where: format = 'cta'           # the part, so the figure is such as "3 of 30"
  complete: true                  # we write this file as things happen, so a week with no row is 0.
                                  # Without this, a week after the last row is unknown

orders:
  label: Orders
  from: data/orders/*.csv         # a glob
  key: Order ID                   # so exports may overlap. The newest file wins
  time: Date
  # These four are only for a file that can be read in two ways. A message then asks for them.
  # timeFormat: "%d/%m/%Y"
  # timezone: America/Chicago
  # decimal: ","
  # encoding: cp1252

queue:                            # with no `time` it is a stock, counted as it is now
  label: Posts that wait
  from: data/queue.json
  rows: data.posts                # which list, sheet or table, if the file does not make it plain
