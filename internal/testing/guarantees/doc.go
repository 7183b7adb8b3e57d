// Package guarantees tests each guarantee of docs/how-it-works.md on random
// conversations, sent through the public Transport to the fake provider.
//
// Each conversation is run once, and every test reads the same record of it. To
// add a format, add a row to formats. To add a guarantee, write a test that calls
// eachRun or eachView, and have the agent do whatever could break it.
package guarantees
