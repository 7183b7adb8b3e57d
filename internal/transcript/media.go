package transcript

import "strings"

// Media is a picture or a document, in no provider's shape. It has one of Data,
// URL and FileID.
type Media struct {
	Document bool   `json:"document,omitempty"`
	Type     string `json:"media_type,omitempty"` // such as image/png
	Name     string `json:"name,omitempty"`
	Data     []byte `json:"data,omitempty"`
	URL      string `json:"url,omitempty"`
	FileID   string `json:"file_id,omitempty"` // of a file that the provider holds
}

// IsText reports whether Data is plain text.
func (m Media) IsText() bool {
	return m.Data != nil && (strings.HasPrefix(m.Type, "text/") || m.Type == "application/json" || m.Type == "application/xml")
}

// HasMedia reports whether the event holds a picture or a document.
func (e *Event) HasMedia() bool { return e.Images+e.Documents > 0 }
