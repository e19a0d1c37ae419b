title: Notes & queries
timezone: America/Los_Angeles
theme: minima
plugins: [jekyll-feed, jekyll-redirect-from, jekyll-seo-tag, jekyll-sitemap]
defaults:
  - scope: {type: posts}
    values: {layout: post}
