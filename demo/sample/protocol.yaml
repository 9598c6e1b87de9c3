# The sample shop's protocol. It is sample content.
rules:
  - id: original-first
    why: A copy that appears on the same day can outrank the dev.to original
    basis: chosen
    program: scripts/crosspost.js
    flag: --delay-days
    min: 2
  - id: products-have-prices
    why: The catalog and every quoted price are built from this file
    files: data/products.json
    schema: {required: [slug, priceUsd]}
  - id: read-before-replying
    why: Two replies answered a question that the thread had already settled
    prose: Read the whole thread before answering in it
