package engine

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"millrace/flowfile"
	"millrace/internal/flow"
	"millrace/proc"
	"millrace/record"
)

const (
	// KindsKept is how many kinds of incident are told apart for one component.
	KindsKept = 20
	// LinksKept is how many of its FlowFiles an incident names.
	LinksKept = 5
	// MaxMessage is how many bytes of a message are kept.
	MaxMessage = 4 << 10
	// Assorted is the kind under which incidents are counted once there are too many kinds.
	Assorted = 0

	maxFilename = 512
)

// An Incident counts a component's errors or warnings of one kind. The tags name its stored form.
type Incident struct {
	ComponentID string     `json:"componentId"` // empty for the engine's own
	Component   string     `json:"component"`
	GroupID     string     `json:"groupId"`
	Kind        uint64     `json:"kind"`
	Level       proc.Level `json:"level"` // the highest
	Count       int64      `json:"count"`
	First       time.Time  `json:"first"`
	Last        time.Time  `json:"last"`
	Message     string     `json:"message"`   // the latest
	FlowFiles   []Link     `json:"flowFiles"` // the latest, oldest first
	// Cause is the kind of the message alone, as its FlowFiles carry it.
	Cause uint64 `json:"cause"`
	// ServiceID is the controller service that gave the latest error, if one did.
	ServiceID string `json:"serviceId,omitzero"`
}

// A Link leads to a FlowFile that an incident was about.
type Link struct {
	UUID     flowfile.UUID `json:"uuid"`
	Filename string        `json:"filename"`
	Queue    string        `json:"queue"` // where it went, or stayed. It is empty if it was dropped, or that is not known
	Place    record.Place  `json:"place,omitzero"`
}

// Plus returns the incident that counts both. It shares no memory that either may change.
func (a Incident) Plus(b Incident) Incident {
	if a.Last.After(b.Last) {
		a, b = b, a
	}
	if a.Count > 0 && a.First.Before(b.First) {
		b.First = a.First
	}
	links := slices.Clone(a.FlowFiles)
	for _, link := range b.FlowFiles {
		links = withLink(links, link)
	}
	b.Count, b.Level, b.FlowFiles = a.Count+b.Count, max(a.Level, b.Level), links
	return b
}

// withLink works in place. A FlowFile that fails again is named once.
func withLink(links []Link, link Link) []Link {
	if links = slices.DeleteFunc(links, func(l Link) bool { return l.UUID == link.UUID }); len(links) == LinksKept {
		links = slices.Delete(links, 0, 1)
	}
	return append(links, link)
}

// An occurrence is one error or warning.
type occurrence struct {
	level         proc.Level
	about         *flowfile.Record
	queue         string
	message, fate string
	err           error // nil for what was only logged
}

// A gathering is an incident that nobody has taken yet. Its message is put together only then, so that a flood allocates nothing.
type gathering struct {
	Incident
	fate string
}

func (b *board) count(c *flow.Component, now time.Time, o occurrence) {
	kind := kindOf(o.level, o.message, o.fate)
	b.mu.Lock()
	defer b.mu.Unlock()
	kinds := b.incidents[c.ID]
	if kinds[kind] == nil && len(kinds) >= KindsKept {
		kind = Assorted
	}
	g := kinds[kind]
	if g == nil {
		g = &gathering{Incident: Incident{ComponentID: c.ID, Component: c.Name, Kind: kind, First: now}}
		if len(c.Groups) > 0 {
			g.GroupID = c.Groups[len(c.Groups)-1].ID
		}
		b.incidents = with(b.incidents, c.ID, with(kinds, kind, g))
	}
	g.Count, g.Level, g.Last, g.Message, g.fate = g.Count+1, max(g.Level, o.level), later(g.Last, now), o.message, o.fate
	if blamed, ok := errors.AsType[*proc.ServiceError](o.err); ok {
		g.ServiceID = blamed.ServiceID
	}
	if o.about != nil {
		g.FlowFiles = withLink(g.FlowFiles, Link{o.about.UUID, o.about.Filename(), o.queue, record.PlaceOf(o.err)})
	}
}

// TakeIncidents returns every error and warning since the last call, logged or not, that its component's bulletin level lets through.
func (e *Engine) TakeIncidents() (all []Incident) {
	e.board.mu.Lock()
	taken := e.board.incidents
	e.board.incidents = nil
	e.board.mu.Unlock()
	for _, kinds := range taken {
		for _, g := range kinds {
			g.Message, g.Cause = withFate(clip(g.Message, MaxMessage), g.fate), causeOf(g.Message)
			for i, link := range g.FlowFiles {
				g.FlowFiles[i].Filename = clip(link.Filename, maxFilename)
				at := &g.FlowFiles[i].Place
				at.Sheet, at.Field, at.Value = clip(at.Sheet, maxFilename), clip(at.Field, maxFilename), clip(at.Value, maxFilename)
			}
			all = append(all, g.Incident)
		}
	}
	return all
}

func withFate(message, fate string) string {
	if fate == "" {
		return message
	}
	return strings.TrimSuffix(message, ".") + ". " + fate
}

// clip returns valid UTF-8 that keeps no larger string alive.
func clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Clone(strings.ToValidUTF8(text, "\uFFFD"))
}

// kindOf hashes the plain words of some texts. What varies between repeats is left out: whatever is in double quotes,
// and words with digits or inner punctuation, such as numbers, paths, addresses and ids.
func kindOf(level proc.Level, texts ...string) uint64 {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a's
	kind := offset ^ uint64(level)
	for _, text := range texts {
		text = text[:min(len(text), MaxMessage)]
		word, plain, ended, quoted, escaped := kind, true, false, false, false
		for _, r := range text {
			switch {
			case quoted:
				quoted, escaped = r != '"' || escaped, r == '\\' && !escaped
			case r == '"':
				quoted, plain = true, false
			case unicode.IsSpace(r):
				if plain {
					kind = word
				}
				word, plain, ended = kind, true, false
			case unicode.IsLetter(r) && !ended:
				word = (word ^ uint64(r)) * prime
			case strings.ContainsRune(".,:;", r):
				ended = true
			default:
				plain = false
			}
		}
		if plain {
			kind = word
		}
	}
	return max(kind, Assorted+1)
}
