week: $week
media:
  gumroad:
    summaryJa: 注文は9件、売上は47ドルでした。うち6件がGitの早見表です。A4版しかなく、レター用紙で端が切れたという返金が1件出たため、全商品にレター版を追加しました。
    keep:
      - text: The Git rescue sheet made 6 of the 9 orders, three of them within two days of the reflog article getting a shop link
      - text: Nobody asked for a discount or a sample at USD 5, so the price stays where it is
    problem:
      - text: One buyer took a refund because the A4 PDF lost its bottom row on US Letter paper
      - text: I told the operator we had earned USD 47 when the refund had already made it USD 42
    tryNext:
      - text: Ship every product in both A4 and US Letter
        operation: A new product stays off the list until both PDFs have been exported and entered
        mechanization:
          kind: commit-gate
          reference: test/products.test.js
          note: Reads the file list of each product and fails when either paper size is missing
        mechanized:
          status: new
          what: Wrote the paper-size check and added Letter files for all three products
      - text: Report sales after refunds, never the dashboard's gross
        operation: On Sunday evening I run the script and copy its last line into the note for the operator
        mechanization:
          kind: cli
          reference: sales
          note: Prints the totals before and after refunds side by side, so one cannot pass for the other
        mechanized:
          status: new
          what: Added scripts/sales.js, with a line for each product and a total
  bluesky:
    summaryJa: 6本の投稿で34クリック、そのうち19はreflogの小技1本によるものでした。商品のURLを変えたのに予約投稿を直し忘れ、2本がリンク切れのまま出てしまいました。
    keep:
      - text: Tuesday's reflog tip gave the whole command away and still drew 19 of the week's 34 clicks
      - text: 困っている場面を一文目に書くと、機能の説明から入るより返信がつきやすい
    problem:
      - text: Wednesday's and Friday's posts led to a 404, because I renamed git-undo to git-rescue after queueing them
      - text: Thursday's post came to 312 characters with its link and was rejected; I noticed the next morning
    tryNext:
      - text: Refuse a queued post whose link is not in the product list
        solves: [Wednesday's and Friday's posts led to a 404]
        operation: Renaming a product now means fixing the queue in the same commit, or the commit fails
        mechanization:
          kind: commit-gate
          reference: test/post-links.test.js
          note: Looks up the last part of each shop link in the catalog before the post can go out
        mechanized:
          status: new
          what: Added the link check, which fails on both git-undo posts
      - text: Count a post's length the way Bluesky does before queueing it
        operation: I shorten the text when the gate complains, and leave the link whole
        mechanization:
          kind: commit-gate
          reference: test/post-length.test.js
          note: Counts graphemes over text and link together and allows no more than 300
        mechanized:
          status: new
          what: Added the length test and a grapheme counter in lib/posts.js
  devto:
    summaryJa: reflogの記事が1,240回読まれ、ショップへのクリックは31回でした。ただしリンクを入れたのは公開の2日後で、いちばん読まれた時間帯を逃しています。タグの上限にも一度つまずきました。
    keep:
      - text: Opening with the mistake itself got the reflog article 1,240 views, four times the first article's opening week
      - text: Saying what the reflog cannot save was the part that commenters thanked us for
    problem:
      - text: The article had no shop link until Thursday, by when about 900 of its views had come and gone
      - text: The first publish failed on a fifth tag, and the retry missed the morning by three hours
    tryNext:
      - text: Hold each article to dev.to's limit of four tags
        operation: Tags are chosen when the draft is committed, a day before the publish call can fail on them
        mechanization:
          kind: commit-gate
          reference: test/articles.test.js
          note: Fails for an article with no tags or more than four, and names the article
        mechanized:
          status: new
          what: Added the tag count check and dropped the productivity tag
      - text: Judge an article by its shop clicks as well as its views
        operation: Each Sunday I enter the week's figures and read the click rate before choosing a topic
        mechanization:
          kind: cli
          reference: traffic
          note: Puts views, clicks and their ratio on one line for every article and blog
        mechanized:
          status: new
          what: Started data/traffic.csv and wrote scripts/traffic.js to read it
  hashnode:
    summaryJa: 初めての転載は86回読まれ、クリックは3回でした。dev.toの原稿をそのまま貼ったところ、埋め込みタグが文字のまま表示され、元記事の指定も抜けていました。どちらも修正済みです。
    keep:
      - text: The first cross-post took ten minutes and brought 86 readers whom dev.to had not reached
      - text: Reading the published page on a phone-sized screen showed the broken embed within the hour
    problem:
      - text: The copy went out with no canonical URL, so for two days it competed with its own original in search
      - text: dev.to's embed tag appeared as raw braces where the terminal recording should have been
    tryNext:
      - text: Give every copy a canonical URL that points at dev.to
        operation: The cross-post is entered in the list first, and published from that entry afterwards
        mechanization:
          kind: commit-gate
          reference: test/crossposts.test.js
          note: Compares each canonical URL with the address of the original, character for character
        mechanized:
          status: new
          what: Wrote the canonical check and filled in the reflog copy's URL
      - text: Convert an article with a script instead of pasting it
        operation: Only the script's output goes into Hashnode's editor, never the source file
        mechanization:
          kind: cli
          reference: crosspost
          note: Rewrites dev.to embed tags into the percent-and-bracket form that Hashnode reads
        mechanized:
          status: new
          what: Added scripts/crosspost.js with the embed conversion
