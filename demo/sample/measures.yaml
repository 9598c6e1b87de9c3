# yaml-language-server: $schema=schemas/measures.json
# Sample content: how the shop counts. `retro measure` shows the figures.

revenue:
  label: Sales in USD
  from: data/sales.csv
  time: date
  complete: true
  value: sum(usd)

devto-orders:
  label: Orders that came from dev.to
  from: data/sales.csv
  time: date
  complete: true
  where: source = 'devto'

tips:
  label: Posts that are tips
  from: data/sent.csv
  time: date
  complete: true
  where: kind = 'tip'

japanese-tips:
  label: Tips written in Japanese
  from: data/sent.csv
  time: date
  complete: true
  of: kind = 'tip'
  where: id LIKE '%-ja'

afternoon-clicks:
  label: Clicks on the posts sent at 14:00
  from: data/sent.csv
  time: date
  complete: true
  where: hour = 14
  value: sum(clicks)

hashnode-clicks:
  label: Clicks from Hashnode to the shop
  from: data/traffic.csv
  time: date
  complete: true
  of: medium = 'hashnode'
  value: sum(clicks)

queued-photos:
  label: Posts with a photo that wait in the queue
  from: data/queue.json
  where: image IS NOT NULL
