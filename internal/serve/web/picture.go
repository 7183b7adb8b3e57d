package web

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/unelide/unelide/internal/recall"
	"github.com/unelide/unelide/internal/transcript"
)

// pictureTypes are those that cannot hold a script.
var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// picture serves picture n of an event. Its type comes from its bytes, and never
// from what its sender called it.
func (v *viewer) picture(w http.ResponseWriter, r *http.Request) {
	owner, ok := v.owner(w, r)
	if !ok {
		v.askForToken(w, r)
		return
	}
	data, err := v.pictureOf(r, owner)
	if err != nil {
		v.render(w, r, errorPage(r, err))
		return
	}
	w.Header().Set("Content-Type", http.DetectContentType(data))
	_, _ = w.Write(data)
}

func (v *viewer) pictureOf(r *http.Request, owner string) ([]byte, error) {
	q := query(r.URL.Query())
	n, err := q.number("n")
	if err != nil {
		return nil, err
	}
	read, err := v.reader(owner).Read(r.Context(), recall.ReadRequest{Ref: q.Get("ref"), Media: true})
	if err != nil {
		return nil, err
	}
	pictures := slices.DeleteFunc(read.Media, func(m transcript.Media) bool { return m.Document })
	if n == 0 || n > len(pictures) || !slices.Contains(pictureTypes, http.DetectContentType(pictures[n-1].Data)) {
		return nil, fmt.Errorf("%w picture: the log has only its address, or it is not PNG, JPEG, GIF or WebP", transcript.ErrNotFound)
	}
	return pictures[n-1].Data, nil
}

// upTo counts from 1, for a template.
func upTo(last int) (numbers []int) {
	for n := range last {
		numbers = append(numbers, n+1)
	}
	return numbers
}
