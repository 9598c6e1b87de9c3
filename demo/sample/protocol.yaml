# The sample shop's protocol. It is sample content.
rules:
  - id: original-first
    why: A copy that appears on the same day can outrank the dev.to original
    basis: chosen
    program: scripts/crosspost.js
    flag: --delay-days
    min: 2
  - id: no-force-push
    why: The operator commits to the same branch, and a forced push would erase that work
    when: "git push*"
    flag: --force
    aliases: [-f]
    never: true
    refuses: [git push --force, git push -f origin main]
  - id: refund-limit
    why: Only the operator says how much the agent may refund
    edits: config/refunds.json
    never: true
  - id: tips-before-offers
    why: Offers that came with no tips between them cost four followers
    basis: chosen
    program: scripts/upgrade.js
    measure: tips
    min: 2
  - id: products-have-prices
    why: The catalog and every quoted price are built from this file
    files: data/products.json
    schema: {required: [slug, priceUsd]}
  - id: read-before-replying
    why: Two replies answered a question that the thread had already settled
    prose: Read the whole thread before answering in it
