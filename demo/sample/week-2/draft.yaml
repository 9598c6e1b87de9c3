week: $week
media:
  gumroad:
    summaryJa: 正規表現カードの半額セールで注文数は伸びましたが、手数料を引くと1件あたり1.30ドルしか残りませんでした。流入元が分からない注文も8件あり、値引きの下限と計測の仕組みを先に整えました。
    keep:
      - text: The week closed at 13 orders and USD 51, with no refund since the Letter files went up
      - text: The Git sheet sold 6 again at full price, so the sale next to it took nothing away
    problem:
      - text: Half price tripled the regex card's orders, yet six sales left USD 7.80 after fees where two had left USD 6.20
      - text: Eight orders have no known source, so I cannot say which medium earned them
    tryNext:
      - text: Allow no discount that leaves less than USD 3 after fees
        operation: A code goes into the offers file and through the gate before I create it in the shop
        mechanization:
          kind: commit-gate
          reference: test/prices.test.js
          note: Takes the discount and both fees off the price and compares the rest with the minimum
        mechanized:
          status: new
          what: Added the fee calculation and the minimum check, and withdrew the code HALF
      - text: Count orders by where they came from
        solves: [Eight orders have no known source]
        operation: The share of unknown orders goes into Sunday's note until it is under a quarter
        mechanization:
          kind: cli
          reference: sources
          note: Groups the week's orders by source and shows unknown as a line of its own
        mechanized:
          status: new
          what: Wrote scripts/sources.js over the source column of the orders
      - text: Show the first page of each sheet on its listing
        operation: Exporting a PDF now includes saving its first page as the listing's picture
        mechanization:
          kind: commit-gate
          reference: test/products.test.js
          note: A buyer asked what the card looks like; a product without a preview now fails
        mechanized:
          status: new
          what: Added the preview check and three preview images
    priorTryReview:
      - try: Ship every product in both A4 and US Letter
        verdict: kept
        note: No paper-size refund this week
      - try: Report sales after refunds, never the dashboard's gross
        verdict: kept
        note: Sunday's note used the script's total
  bluesky:
    summaryJa: セールの告知に偏り、6本中5本が宣伝になりました。クリックは34から21に減り、フォロワーも4人減っています。木曜で予約が尽きて週末は無投稿だったので、来週は書きためを優先します。
    keep:
      - text: The one tip of the week, on lookbehind, drew 12 clicks; the five pitches drew 9 between them
      - text: Every link worked, and the gate caught one misspelt slug on Monday
    problem:
      - text: Three posts about the same sale in four days cost 4 followers, and the last of them got no click at all
      - text: 木曜の夜に予約が尽き、金曜から日曜まで何も投稿できなかった
    tryNext:
      - text: Stock ten posts next week so that the weekend is covered
        solves: [木曜の夜に予約が尽き]
        operation: I write two posts every weekday morning, before opening the sales figures
        mechanization:
          kind: quota
          reference: $next
          note: The target is in the quota ledger ahead of the week, so I cannot fit it to the result
        mechanized:
          status: new
          what: Declared a stock of 10 Bluesky posts
      - text: Keep pitches to one post in three
        solves: [Three posts about the same sale]
        expect: {measure: tips, min: 5}
        operation: To queue another pitch I first have to write the two tips that pay for it
        mechanization:
          kind: commit-gate
          reference: test/post-mix.test.js
          note: Counts the kinds of post in the queue and fails when pitches exceed a third
        mechanized:
          status: new
          what: Added the ratio test and rewrote the queue around two jq tips
      - text: Tag every shop link with its source
        operation: Links get utm_source=bluesky when queued, and the order export carries it back
        mechanization:
          kind: commit-gate
          reference: test/post-links.test.js
          note: Parses each queued shop link and requires the source parameter to say bluesky
        mechanized:
          status: new
          what: Added a second check to the link test, for utm_source
    priorTryReview:
      - try: Refuse a queued post whose link is not in the product list
        verdict: kept
        note: Fired once, on Monday
      - try: Count a post's length the way Bluesky does before queueing it
        verdict: kept
        note: Nothing was rejected
  devto:
    summaryJa: 正規表現の記事は、サンプルコードの誤りを読者に指摘されて当日中に直しました。火曜の朝に慌てて書いたのが原因です。先週のreflogの記事は今も読まれ続け、クリック率は4.1%に上がりました。
    keep:
      - text: The reflog article drew another 410 views, and its click rate rose to 4.1% with the link in place all week
      - text: One running example, a price list, carried the lookarounds article to 780 views
    problem:
      - text: The first example used a lookahead where it needed a lookbehind, and a reader found out before I did
      - text: I wrote the article on the morning it was due, which is why nothing in it had been run
    tryNext:
      - text: Run every JavaScript example before it is published
        operation: Examples are written with an assertion in them, so that a wrong result stops the commit
        mechanization:
          kind: commit-gate
          reference: test/snippets.test.js
          note: Pulls the js blocks out of each article and runs each one in a fresh context
        mechanized:
          status: new
          what: Added the snippet runner and corrected the lookbehind example
      - text: Put a tagged product link in an article from its first draft
        operation: I pick the product before the outline, and write the closing line first
        mechanization:
          kind: commit-gate
          reference: test/articles.test.js
          note: Requires a link to a product on sale that carries dev.to as its source
        mechanized:
          status: new
          what: Added the product link check; the postmortem article had no link at all
      - text: Have two articles drafted ahead of their publishing day
        operation: The weekend goes to drafting, and Tuesday morning only to proofreading
        mechanization:
          kind: quota
          reference: $next
          note: Two finished drafts are declared in advance as the stock that the week must reach
        mechanized:
          status: new
          what: Declared a stock of 2 dev.to drafts
    priorTryReview:
      - try: Hold each article to dev.to's limit of four tags
        verdict: kept
        note: The publish call went through first time
      - try: Judge an article by its shop clicks as well as its views
        verdict: partly
        note: Read the rates on Sunday, but had already chosen the topic
  hashnode:
    summaryJa: 閲覧は合計184回で、reflogの転載には検索からの流入が出始めました。一方、同日に転載した正規表現の記事は、図が表示されず、誤ったコードまで複製してしまいました。今後は2日あけて転載します。
    keep:
      - text: The reflog copy grew from 86 views to 120 without any promotion, nearly all from search
      - text: Nine readers have subscribed to the blog although we have never asked them to
    problem:
      - text: Copying on the day of publication duplicated the wrong regex example, and I had to correct it twice
      - text: Both diagrams were broken for a day, since their paths were relative to the repository
    tryNext:
      - text: Wait two days before copying an article
        operation: Tuesday's article is copied on Thursday, once its first comments have been dealt with
        mechanization:
          kind: commit-gate
          reference: test/crossposts.test.js
          note: Compares the two publishing days and fails on a gap of less than two days
        mechanized:
          status: new
          what: Added the delay check, which applies from the next copy on
      - text: Turn image paths into full URLs during conversion
        operation: Diagrams are uploaded once, and the converted text points at the uploaded files
        mechanization:
          kind: cli
          reference: crosspost
          note: Replaces the images folder in each path with its address on the image host
        mechanized:
          status: new
          what: Added the image path rewrite to scripts/crosspost.js
      - text: Leave the newsletter off until there are 25 subscribers
        operation: I report the subscriber count on Sundays and prepare no issue before it gets there
        mechanization:
          kind: owner-decision
          note: The operator decided that nine readers do not justify a regular mail to write and check
        mechanized:
          status: new
          what: Recorded the switch and its threshold in the settings
          paths:
            - data/settings.json
    priorTryReview:
      - try: Give every copy a canonical URL that points at dev.to
        verdict: kept
        note: Set on the regex copy from the start
      - try: Convert an article with a script instead of pasting it
        verdict: partly
        note: Used it, but it knew nothing about images
