// Package storetest is the one suite that every store must pass.
package storetest

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"testing"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/transcript"
)

// Run tests the stores that open makes. Each must be new and empty.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(fixture){
		"EntriesRoundTrip":            entriesRoundTrip,
		"RandomBytesRoundTrip":        randomBytesRoundTrip,
		"ManyBlocksRoundTrip":         manyBlocksRoundTrip,
		"AppendSkipsWhatItHas":        appendSkipsWhatItHas,
		"AppendIsAllOrNothing":        appendIsAllOrNothing,
		"ImportIsAllOrNothing":        importIsAllOrNothing,
		"CopiesOfACallAreOneMatch":    copiesOfACallAreOneMatch,
		"CollidingRefsGrow":           collidingRefsGrow,
		"SessionKeepsFieldsLeftEmpty": sessionKeepsFieldsLeftEmpty,
		"OneRecordWinsARace":          oneRecordWinsARace,
		"RequestsRoundTrip":           requestsRoundTrip,
		"ConcurrentAppendsAddOnce":    concurrentAppendsAddOnce,
		"RevokedTokensStayRevoked":    revokedTokensStayRevoked,
		"EachOwnerPaysForItsOwnBytes": eachOwnerPaysForItsOwnBytes,
		"ChangesFollowACursor":        changesFollowACursor,
		"OutlinesAreFilled":           outlinesAreFilled,
		"PathIsOneBranch":             pathIsOneBranch,
		"PurgeTellsPicturesApart":     purgeTellsPicturesApart,
		"PurgeTellsCaptionsApart":     purgeTellsCaptionsApart,
		"PurgeTakesOneShortText":      purgeTakesOneShortText,
		"PurgeTakesRelativesQuotes":   purgeTakesRelativesQuotes,
		"FirstTombstonesStillHold":    firstTombstonesStillHold,
		"OlderRecordsGetNewRules":     olderRecordsGetThePresentRules,
		"PurgeTakesCopiesAndAnswers":  purgeTakesCopiesAndAnswers,
		"ErasedTextLeavesTheIndex":    erasedTextLeavesTheIndex,
		"ErasureSparesABlocksRest":    erasureSparesNeighbours,
		"PurgedSessionsStayAway":      purgedSessionsStayAway,
		"CollectTakesWhatIsDue":       collectTakesWhatIsDue,
		"ScopeIsNeverWidened":         scopeIsNeverWidened,
		"LeafHidesOtherBranches":      leafHidesOtherBranches,
		"FamilyFollowsParents":        familyFollowsParents,
		"ExpiredRefsSaySo":            expiredRefsSaySo,
		"SearchFindsPartsOfNames":     searchFindsPartsOfNames,
		"AnyTextIsAQuery":             anyTextIsAQuery,
		"SkimReadsOnlyWhatIsPicked":   skimReadsOnlyWhatIsPicked,
		"SearchNarrowsByTimeAndRef":   searchNarrowsByTimeAndRef,
		"SearchFilters":               searchFilters,
		"SearchSkipsWhatIsPrivate":    searchSkipsWhatIsPrivate,
		"VerbatimRanksFirst":          verbatimRanksFirst,
		"QuestionsFindTheirAnswer":    questionsFindTheirAnswer,
		"ShortHitBeatsManyLongOnes":   shortHitBeatsManyLongOnes,
		"OldBestHitIsNotLost":         oldBestHitIsNotLost,
		"RepeatsAreOneMatch":          repeatsAreOneMatch,
		"CommonWordsHideNothing":      commonWordsHideNothing,
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			test(fixture{t, s})
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

// Chain makes a sealed path with one entry for each event.
func Chain(session string, events ...transcript.Event) []*transcript.Entry {
	entries := make([]*transcript.Entry, len(events))
	var parent transcript.ID
	for i, event := range events {
		raw := fmt.Appendf(nil, `{"content":%q}`, event.Text)
		e := &transcript.Entry{Role: transcript.User, Events: []transcript.Event{event}, Raw: raw, Digest: sha256.Sum256(raw)}
		switch event.Kind {
		case transcript.Call:
			e.Role = transcript.Assistant
		case transcript.Other:
			e.Role = ""
		}
		e.Seal(session, parent)
		entries[i], parent = e, e.ID
	}
	return entries
}

// Messages makes a message of each text.
func Messages(texts ...string) []transcript.Event {
	events := make([]transcript.Event, len(texts))
	for i, text := range texts {
		events[i] = transcript.Event{Kind: transcript.Message, Text: text}
	}
	return events
}

var everything = store.Scope{All: true}

type fixture struct {
	*testing.T
	store store.Store
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func (f fixture) append(owner, session string, entries []*transcript.Entry) int {
	f.Helper()
	added, err := f.store.Append(f.Context(), transcript.Session{Owner: owner, ID: session}, entries)
	f.ok(err)
	return added
}

// say stores a session of the local user's messages.
func (f fixture) say(session string, texts ...string) []*transcript.Entry {
	f.Helper()
	entries := Chain(session, Messages(texts...)...)
	f.append("", session, entries)
	return entries
}

func (f fixture) entries(owner, session string) (entries []*transcript.Entry) {
	f.Helper()
	for e, err := range f.store.Entries(f.Context(), owner, session) {
		f.ok(err)
		entries = append(entries, e)
	}
	return entries
}

func (f fixture) search(scope store.Scope, query store.Query) (texts []string, m store.Matches) {
	f.Helper()
	m, err := f.store.Search(f.Context(), scope, query)
	f.ok(err)
	for _, found := range m.Found {
		texts = append(texts, found.Text)
	}
	return texts, m
}

// finds checks the texts that a query gives, in order.
func (f fixture) finds(scope store.Scope, query store.Query, want ...string) store.Matches {
	f.Helper()
	got, m := f.search(scope, query)
	f.equal(fmt.Sprintf("search %+v in %+v", query, scope), got, want)
	return m
}
