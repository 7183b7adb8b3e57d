package anthropic

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/wire/bedrock"
	"github.com/unelide/unelide/internal/wire/codec"
)

// The clouds take the same messages. The model is in the path, and the API's version in the body.
var (
	// OnBedrock is Messages through Amazon Bedrock's InvokeModel.
	OnBedrock = hosted(onBedrock{cloud{Format.Codec, "bedrock-2023-05-31"}}, bedrock.Chunks,
		codec.Route{Suffix: "/invoke"}, codec.Route{Suffix: "/invoke-with-response-stream"})
	// OnVertex is Messages through Google's Vertex AI.
	OnVertex = hosted(onVertex{cloud{Format.Codec, "vertex-2023-10-16"}}, codec.SSE,
		codec.Route{Suffix: ":streamRawPredict"}, codec.Route{Suffix: "/count-tokens:rawPredict", Dry: true, Opaque: true},
		codec.Route{Suffix: ":rawPredict"})
)

func hosted(c codec.Codec, framing codec.Framing, routes ...codec.Route) *codec.Format {
	f := *Format
	f.Codec, f.Framing, f.Routes = c, framing, routes
	return &f
}

const versionKey = "anthropic_version"

type cloud struct {
	codec.Codec
	version string
}

// Parse refuses the bodies of other vendors' models, which a cloud serves at the same routes.
func (c cloud) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.Codec.Parse(path, body)
	if err != nil || !r.Object.Has(versionKey) {
		return r, codec.ErrOtherFormat
	}
	return r, nil
}

// Start adds the version.
func (c cloud) Start(frame rawjson.Object, answerTokens int) rawjson.Object {
	return c.Codec.Start(frame.SetText(versionKey, c.version), answerTokens)
}

// Serves is never true, since a cloud's routes cannot be guessed from a base URL.
func (cloud) Serves(*url.URL, string) bool { return false }

type onBedrock struct{ cloud }

// Parse finds the model and the streaming flag in the path.
func (c onBedrock) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.cloud.Parse(path, body)
	r.Model, r.Streamed = bedrock.Read(path)
	return r, err
}

// SetModel names the model in the path.
func (onBedrock) SetModel(r *codec.Request, model string) { r.Path = bedrock.WithModel(r.Path, model) }

type onVertex struct{ cloud }

// Parse finds the model in the path. Only a request to count tokens has it in the body.
func (c onVertex) Parse(path string, body []byte) (codec.Request, error) {
	r, err := c.cloud.Parse(path, body)
	_, model, _ := cutVertexPath(path)
	r.Model = cmp.Or(r.Model, model)
	return r, err
}

// SetModel names the model in the path.
func (onVertex) SetModel(r *codec.Request, model string) {
	before, _, after := cutVertexPath(r.Path)
	r.Path = before + model + after
}

// cutVertexPath splits a path that ends in /MODEL:METHOD around its model.
func cutVertexPath(path string) (before, model, after string) {
	end := max(0, strings.LastIndex(path, ":"))
	start := strings.LastIndex(path[:end], "/") + 1
	return path[:start], path[start:end], path[end:]
}
