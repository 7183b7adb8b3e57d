// Package questions measures search on questions with known answers. They are
// model-labelled, and were frozen before the ranking was tuned. docs/search.md
// has the method and the figures.
package questions
