// Package unelide keeps an AI agent's conversation inside a token budget and
// loses nothing. Old turns fold into a small index of what happened, and the
// model can get every byte back with one tool call.
//
// Start by opening a [Store] and giving your provider's SDK an HTTP client that
// sends through a [Transport]:
//
//	store, err := unelide.Open(ctx, "agent.db")
//	if err != nil {
//		return err
//	}
//	defer store.Close()
//	client := &http.Client{Transport: &unelide.Transport{
//		Store:   store,
//		Options: unelide.Options{Budget: 50_000},
//	}}
//
// Your agent goes on sending its whole history, and the model is sent a view of
// it that fits. The transport speaks Anthropic Messages, OpenAI Chat Completions,
// OpenAI Responses and Gemini, streamed and not.
//
// If you own the agent's loop, a [Session] can take the place of its list of
// messages instead: [Session.Append] each one, and send the model [Session.View].
package unelide
