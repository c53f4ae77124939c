package search

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"millrace/internal/flow"
	"millrace/internal/live"
	"millrace/internal/monitor"
	"millrace/lang/units"
)

// The labels of a connection's ends.
const source, destination = "Source", "Destination"

// A matcher gathers the matches of one hit, under NiFi's labels.
type matcher struct {
	query
	found []string
}

func (m *matcher) text(label, text string) { m.textAfter(label+": ", text) }

func (m *matcher) id(label, id string) {
	if !m.noIDs {
		m.text(label, id)
	}
}

func (m *matcher) textAfter(prefix, text string) {
	before, _, found := strings.Cut(strings.ToLower(text), m.term)
	if !found {
		return
	}
	runes, at := []rune(text), utf8.RuneCountInString(before) // lower case has as many, though not as many bytes
	from, to := max(0, at-excerpt), min(len(runes), at+utf8.RuneCountInString(m.term)+excerpt)
	shown := string(runes[from:to])
	if from > 0 {
		shown = "…" + shown
	}
	if to < len(runes) {
		shown += "…"
	}
	m.found = append(m.found, prefix+shown)
}

// begins reports whether the term is the start of one of some words. So "valid" does not find what is invalid.
func (m *matcher) begins(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, m.term) })
}

func (m *matcher) keyword(match string, words ...string) {
	if m.begins(words...) {
		m.found = append(m.found, match)
	}
}

func (m *matcher) part(f *live.Flow, v *live.View, part flow.Part) {
	base := part.Base()
	m.id("Id", base.ID)
	m.id("Version Control ID", base.VersionedID)
	m.text("Name", base.Name)
	m.text("Comments", base.Comments)
	if config := flow.ConfigOf(part); config != nil {
		m.text("Type", config.Type)
		m.properties(config)
	}
	switch part := part.(type) {
	case *flow.Processor:
		m.runStatus(f, v.Component(base.ID))
		m.processor(part, v.Component(base.ID))
	case *flow.Port:
		m.runStatus(f, v.Component(base.ID))
	case *flow.Connection:
		m.connection(v, part)
	case *flow.Label:
		m.text("Value", part.Text)
	case *flow.ParameterContext:
		m.text("Description", part.Description)
	}
}

func (m *matcher) runStatus(f *live.Flow, c *flow.Component) {
	if m.begins("running", "stopped", "invalid", "disabled") { // validity may cost a look at the disk
		status := string(monitor.RunStatusOf(c, f.Problems(c)))
		m.keyword("Run status: "+status, strings.ToLower(status))
	}
}

func (m *matcher) properties(config *flow.Configurable) {
	if m.noProperties {
		return
	}
	shown := config.Shown()
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if m.text("Property name", name); shown[name] != nil && *shown[name] != flow.Mask {
			m.textAfter("Property value: "+name+" - ", *shown[name])
		}
	}
}

func (m *matcher) processor(p *flow.Processor, c *flow.Component) {
	if c.Instance != nil {
		for _, rel := range c.Instance.Relationships() {
			m.text("Relationship", rel.Name())
		}
	}
	if p.Strategy == "CRON_DRIVEN" {
		m.keyword("Scheduling strategy: CRON driven", "cron")
	} else {
		m.keyword("Scheduling strategy: Timer driven", "timer")
	}
	if p.ExecutionNode == "PRIMARY" {
		m.keyword("Execution node: primary", "primary")
	}
}

func (m *matcher) connection(v *live.View, l *flow.Connection) {
	for _, name := range l.Relationships {
		m.text("Relationship", name)
	}
	for _, name := range l.Prioritizers {
		m.text("Prioritizer", name)
	}
	if after, err := units.ParseDuration(l.Expiration); err == nil && after > 0 {
		m.keyword("FlowFile expiration: "+l.Expiration, "expires", "expiration")
	}
	if size, err := units.ParseSize(l.MaxSize); err == nil && size > 0 {
		m.keyword("Back pressure data size: "+l.MaxSize, "back pressure", "pressure")
	}
	if l.MaxCount != nil && *l.MaxCount > 0 {
		m.keyword("Back pressure count: "+strconv.FormatInt(*l.MaxCount, 10), "back pressure", "pressure")
	}
	m.end(source, v.Get(l.Source.ID))
	m.end(destination, v.Get(l.Destination.ID))
}

func (m *matcher) end(label string, part flow.Part) {
	if part != nil {
		m.id(label+" id", part.Base().ID)
		m.text(label+" name", part.Base().Name)
		m.text(label+" comments", part.Base().Comments)
	}
}

func (m *matcher) parameter(p *flow.Parameter) {
	m.text("Name", p.Name)
	if p.Value != nil && !p.Sensitive {
		m.text("Value", *p.Value)
	}
	m.text("Description", p.Description)
}
