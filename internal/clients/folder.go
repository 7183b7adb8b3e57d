package clients

import "strings"

// folderLabels are how clients state the working folder to the model, with what ends it.
var folderLabels = [][2]string{
	{"<cwd>", "</cwd>"},
	{"orking directory: ", "\n"},
	{"Working Directory: ", "\n"},
	{"working in the directory: ", "\n"},
}

// Folder finds the working folder in a system prompt or injected text, or gives "".
func Folder(text string) string {
	const longest = 1024
	for _, label := range folderLabels {
		if _, rest, ok := strings.Cut(text, label[0]); ok {
			folder, _, _ := strings.Cut(rest, label[1])
			folder = strings.TrimSpace(folder)
			if len(folder) < longest && (strings.HasPrefix(folder, "/") || len(folder) > 2 && folder[1] == ':') {
				return strings.Clone(folder)
			}
		}
	}
	return ""
}
