package fakeprovider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Config scripts a Server. The zero value answers "ok" to every valid request.
type Config struct {
	// Reply answers a request that was accepted. It may be called concurrently,
	// and is not called for requests that only count tokens.
	Reply func(*Request) Reply
	// ContextTokens is the longest prompt accepted; 0 means any.
	ContextTokens int
	// Count gives the tokens of a text. The default is a quarter of its characters.
	Count func(text string) int
	// Alternate makes Chat Completions refuse same-role neighbours and late
	// system messages, as some local models' templates do.
	Alternate bool
	// Dialect names a server that copies Chat Completions with rules of its own:
	// "groq", "mistral", "kimi", "deepseek", or "old" for one without stream_options.
	// In Converse, "mistral" refuses text beside a result.
	Dialect string
	// Overflow, if set, is the refusal of a prompt over ContextTokens.
	Overflow *Error
	// MaxImages is the most pictures in a prompt; 0 means any.
	MaxImages int
	// Key, if set, is the credential that requests must carry. Anthropic's must
	// then name their version too.
	Key string
	// AWSSecret, if set, is what a request to Bedrock must be signed with, unless it has a bearer key.
	AWSSecret string
	// Serial is where ids start counting, for servers that share a conversation.
	Serial int
}

// An Exchange is one request and what became of it.
type Exchange struct {
	Request   *Request
	Rejection *Error // nil if the request was accepted, even if Reply scripted an error
	Usage     Usage
}

// A Server speaks Anthropic Messages, Chat Completions, Responses and Gemini, and tells
// them apart by the end of the path. Other routes get 404 and are not logged.
type Server struct {
	config Config

	mu       sync.Mutex
	log      []Exchange
	serial   int                // makes ids unique
	cached   map[digest]bool    // the prompt prefixes in the cache
	reasoned map[string]binding // by the id of each item in a response with reasoning
	awaited  map[string][]Call  // the calls of each stored response
	keyed    map[string]string  // the body that came with each idempotency key
}

// New returns a Server with an empty cache.
func New(c Config) *Server {
	if c.Reply == nil {
		c.Reply = func(*Request) Reply { return Reply{Text: "ok"} }
	}
	if c.Count == nil {
		c.Count = func(text string) int { return (utf8.RuneCountInString(text) + 3) / 4 }
	}
	return &Server{config: c, cached: map[digest]bool{}, reasoned: map[string]binding{}, awaited: map[string][]Call{}, keyed: map[string]string{}}
}

// Log returns the exchanges so far. Each is logged before its response starts.
func (s *Server) Log() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Rejections returns why each rejected request was rejected.
func (s *Server) Rejections() []*Error {
	var all []*Error
	for _, e := range s.Log() {
		if e.Rejection != nil {
			all = append(all, e.Rejection)
		}
	}
	return all
}

func (s *Server) record(e Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, e)
}

func (s *Server) newID(prefix string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	return fmt.Sprintf("%sfake%06d", prefix, s.config.Serial+s.serial)
}

var routes = []struct {
	suffix, api string
	counting    bool
}{
	{"/messages", "anthropic", false},
	{"/messages/count_tokens", "anthropic", true},
	{"/chat/completions", "chat", false},
	{"/responses", "responses", false},
	{"/responses/input_tokens", "responses", true},
	{":generateContent", "gemini", false},
	{":streamGenerateContent", "gemini", false},
	{":countTokens", "gemini", true},
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		http.Error(w, "only plain HTTP is spoken here", http.StatusUpgradeRequired)
		return
	}
	for _, route := range routes {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, route.suffix) {
			s.serve(w, r, &Request{API: route.api, Path: r.URL.Path, Header: r.Header.Clone(), Counting: route.counting})
			return
		}
	}
	if !s.serveCloud(w, r) {
		http.NotFound(w, r)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, req *Request) {
	w.Header().Set("Request-Id", s.newID("req_"))
	if err := s.accept(r, req); err != nil {
		refusal := &Error{http.StatusBadRequest, err.Error()}
		errors.As(err, &refusal)
		s.record(Exchange{Request: req, Rejection: refusal})
		s.refuse(w, req, refusal)
		return
	}
	if req.Counting {
		s.record(Exchange{Request: req, Usage: Usage{Prompt: req.Tokens}})
		switch req.API {
		case "gemini":
			writeJSON(w, http.StatusOK, jsonf(`{"totalTokens":%s}`, req.Tokens))
		case "responses":
			writeJSON(w, http.StatusOK, jsonf(`{"object":"response.input_tokens","input_tokens":%s}`, req.Tokens))
		default:
			writeJSON(w, http.StatusOK, jsonf(`{"input_tokens":%s}`, req.Tokens))
		}
		return
	}
	s.answer(w, req, s.config.Reply(req))
}

// accept fills in req, as far as it can be read, and applies every rule.
func (s *Server) accept(r *http.Request, req *Request) (err error) {
	req.Body, err = readBody(r)
	if err != nil {
		return err
	}
	req.read(s.config.Count)
	if err := cmp.Or(s.checkKey(req), s.checkIdempotency(req), Check(req.API, req.Body), checkSendable(req)); err != nil {
		return err
	}
	switch req.API {
	case "anthropic":
		err = cmp.Or(checkBetas(req), checkSignatures(req))
	case "chat":
		err = cmp.Or(s.checkTemplate(req), s.checkDialect(req))
	case "responses":
		err = cmp.Or(s.checkReasoning(req), s.checkChain(req))
	}
	return cmp.Or(err, s.checkImages(req), s.checkWindow(req))
}
