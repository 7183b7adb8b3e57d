package mcpserver

import (
	"cmp"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unelide/unelide/internal/transcript"
)

// mediaContent gives a picture as an image, and a document as an embedded resource.
func mediaContent(m transcript.Media) mcp.Content {
	name := cmp.Or(m.Name, "attachment")
	switch {
	case m.URL != "":
		return &mcp.ResourceLink{URI: m.URL, Name: name, MIMEType: m.Type}
	case m.Data == nil:
		return &mcp.TextContent{Text: "[an attachment that only the provider holds]"}
	case !m.Document:
		return &mcp.ImageContent{Data: m.Data, MIMEType: m.Type}
	}
	resource := &mcp.ResourceContents{URI: "unelide:///" + url.PathEscape(name), MIMEType: m.Type, Blob: m.Data}
	if m.IsText() {
		resource.Text, resource.Blob = string(m.Data), nil
	}
	return &mcp.EmbeddedResource{Resource: resource}
}
