# yaml-language-server: $schema=schemas/protocol.json
# An example protocol, for a small shop. It is sample content: replace the rules and their
# reasons with what your own weeks have shown.
rules:
  - id: no-force-push
    why: It erased a day of the operator's commits
    when: "git push*"
    flag: --force                     # without a flag, every such command is refused
    aliases: [-f, --force-with-lease]
    never: true
    refuses:                          # `retro protocol check` tries these, and they prove a Try
      - git push --force
      - git push -f origin main
  - id: prices
    why: Only the operator sets prices
    edits: data/prices.json           # a glob from the project's root
    never: true
    refuses: ["sed -i s/39/29/ data/prices.json"]
  - id: three-a-day
    why: A fourth post in a day costs followers
    basis: measured
    program: scripts/publish.js
    measure: posts-today              # of measures.yaml; see `retro measure example`
    max: 2                            # as the command starts, so the third post goes out
  - id: small-discounts
    why: A deeper discount leaves nothing after the fees
    basis: chosen
    program: scripts/coupon.js
    flag: --percent
    max: 30
  - id: products-have-prices
    why: The catalog is built from this file
    files: data/products.json
    schema: {required: [slug, priceUsd]}
  - id: read-before-replying
    why: Two replies answered a question that the thread had already settled
    prose: Read the whole thread before answering in it

  # For a project that also benchmarks models.
  - id: step-budget
    why: A run that is stopped early looks like a model that failed
    claim: clm-0007
    basis: measured
    program: bench/tau.py
    flag: --max-steps
    equals: 200
