package fakeprovider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A cloud serves Anthropic's models at routes of its own. Like the real ones, it
// checks its own rules and then hands the request on as Messages.
type cloud struct {
	route *regexp.Regexp // finds the model, and the ending that asks for a stream
	// messages gives the members of the Messages request that a body stands for.
	messages func(body []byte, streamed bool) (members, error)
	// writer, which only Bedrock has, rewrites the Messages reply.
	writer func(http.ResponseWriter) http.ResponseWriter
}

type members map[string]json.RawMessage

var clouds = []cloud{
	{regexp.MustCompile(`/publishers/anthropic/models/([^/:]+):(?:rawPredict|(streamRawPredict))$`), vertexMessages, nil},
	{regexp.MustCompile(`/model/([^/]+)/invoke(-with-response-stream)?$`), invokeMessages, invokeWriter},
	{regexp.MustCompile(`/model/([^/]+)/converse(-stream)?$`), converseMessages, converseWriter},
}

// versioned reads a body that names the API's version, and none of the forbidden members.
func versioned(body []byte, version string, forbidden ...string) (members, error) {
	parsed, err := parse[members](body)
	if err != nil {
		return nil, err
	}
	m := *parsed
	if gjson.ParseBytes(m["anthropic_version"]).Str != version {
		return nil, invalid("anthropic_version: Field required, as %q", version)
	}
	for _, key := range forbidden {
		if m[key] != nil {
			return nil, invalid("%s: Extra inputs are not permitted", key)
		}
	}
	return m, nil
}

func invokeMessages(body []byte, _ bool) (members, error) {
	return versioned(body, "bedrock-2023-05-31", "model", "stream")
}

func vertexMessages(body []byte, streamed bool) (members, error) {
	m, err := versioned(body, "vertex-2023-10-16")
	if err == nil && streamed != (string(m["stream"]) == "true") {
		return nil, invalid("stream: it must be true for streamRawPredict, and only there")
	}
	return m, err
}

// serveCloud reports whether r was for a cloud.
func (s *Server) serveCloud(w http.ResponseWriter, r *http.Request) bool {
	for _, c := range clouds {
		// An ARN's slash must stay escaped.
		match := c.route.FindStringSubmatch(r.URL.EscapedPath())
		if match == nil || r.Method != http.MethodPost {
			continue
		}
		if c.writer != nil {
			w = c.writer(w)
		}
		model, _ := url.PathUnescape(match[1]) // the server has unescaped it once already
		req := &Request{API: "anthropic", Path: r.URL.Path, Header: r.Header.Clone(), Counting: model == "count-tokens"}
		switch err := s.acceptCloud(c, r, req, model, match[2] != ""); {
		case err != nil:
			refusal := &Error{http.StatusBadRequest, err.Error()}
			errors.As(err, &refusal)
			if c.writer != nil && strings.HasPrefix(refusal.Message, "prompt is too long") {
				refusal = &Error{http.StatusBadRequest, "Input is too long for requested model."}
			}
			s.record(Exchange{Request: req, Rejection: refusal})
			s.refuse(w, req, refusal)
		case req.Counting:
			s.record(Exchange{Request: req, Usage: Usage{Prompt: req.Tokens}})
			writeJSON(w, http.StatusOK, jsonf(`{"input_tokens":%s}`, req.Tokens))
		default:
			s.answer(w, req, s.config.Reply(req))
		}
		return true
	}
	return false
}

func (s *Server) acceptCloud(c cloud, r *http.Request, req *Request, model string, streamed bool) error {
	sent, err := readBody(r)
	defer func() { req.Body = sent }()
	if err == nil && c.writer != nil {
		err = s.checkSigV4(r, sent)
	}
	if err != nil {
		return err
	}
	m, err := c.messages(sent, streamed)
	if err != nil {
		return err
	}
	if !req.Counting {
		if m["model"] != nil {
			return invalid("model: Extra inputs are not permitted")
		}
		m["model"], m["stream"] = jsonf(`%s`, model), jsonf(`%s`, streamed)
	}
	req.Header.Set("Anthropic-Version", cmp.Or(req.Header.Get("Anthropic-Version"), "2023-06-01"))
	for _, beta := range gjson.ParseBytes(m["anthropic_beta"]).Array() {
		req.Header.Add("Anthropic-Beta", beta.Str)
	}
	if err := s.accept(&http.Request{Body: io.NopCloser(bytes.NewReader(m.json()))}, req); err != nil {
		return err
	}
	return s.checkConverseRoles(req, sent)
}

// json keeps each value as it is written.
func (m members) json() []byte {
	var pairs [][]byte
	for key, value := range m {
		pairs = append(pairs, slices.Concat(jsonf(`%s:`, key), value))
	}
	return slices.Concat([]byte("{"), bytes.Join(pairs, []byte(",")), []byte("}"))
}
