// Package bedrock holds what the formats on Amazon Bedrock share: paths that name
// the model, and AWS's binary framing of a stream.
package bedrock

import "strings"

const modelsAt = "/model/"

// cut splits a path around its model, which may be an ARN with slashes of its own.
func cut(path string) (before, model, after string) {
	path = strings.TrimSuffix(path, "/")
	start, end := strings.LastIndex(path, modelsAt)+len(modelsAt), strings.LastIndex(path, "/")
	if !strings.Contains(path, modelsAt) || end < start {
		return path, "", ""
	}
	return path[:start], path[start:end], path[end:]
}

// Read gives the model that a path names, or "", and whether it asks for a stream.
func Read(path string) (model string, streamed bool) {
	_, model, operation := cut(path)
	return model, strings.HasSuffix(operation, "-stream")
}

// WithModel gives path with another model, if it names one.
func WithModel(path, model string) string {
	before, old, after := cut(path)
	if old == "" || old == model {
		return path
	}
	return before + model + after
}
