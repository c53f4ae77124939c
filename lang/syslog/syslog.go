// Package syslog parses syslog messages: the common header of RFC 3164 and RFC 5424, or all of the latter.
// Every part is kept as the text that was sent, and shares its memory.
package syslog

import (
	"strconv"
	"strings"
)

// A Message is a parsed syslog message. A part that it lacks, or gives as "-", is empty.
type Message struct {
	Priority, Version, Timestamp, Hostname string
	AppName, ProcID, MessageID             string    // from Parse5424 only
	Data                                   []Element // likewise
	Body                                   string
}

// An Element is one pair of brackets in the structured data.
type Element struct {
	ID     string
	Params []Param
}

// A Param is a name and its value, which still has its backslashes, as in NiFi.
type Param struct{ Name, Value string }

// Severity is 0 for an emergency, and 7 for debugging.
func (m *Message) Severity() int { return m.priority() % 8 }

// Facility is the kind of sender, such as 2 for mail.
func (m *Message) Facility() int { return m.priority() / 8 }

func (m *Message) priority() int {
	n, _ := strconv.Atoi(m.Priority) // it is up to three digits
	return n
}

// Parse reads the priority, version, timestamp and host name of one line in either format. All that follows is the body.
func Parse(text string) (Message, error) {
	text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	s := scanner{text: text}
	m := Message{Priority: s.priority()}
	// A digit is a version unless it starts the year.
	if !s.has("dddd-") {
		m.Version = s.run(0, 1, isDigit)
	}
	s.run(0, 1, isSpace)
	if start := s.pos; s.isoTime(false) || s.bsdTime() {
		m.Timestamp = text[start:s.pos]
	} else {
		s.expect(s.take("-"), `a timestamp such as "Mar  3 10:11:12" or "2026-03-03T10:11:12Z"`)
	}
	s.expect(s.run(1, 1, isSpace) != "", "a space")
	if !s.take("-") {
		m.Hostname = s.run(1, len(text), isHostByte)
		s.expect(m.Hostname != "", "a host name")
	}
	s.expect(s.run(1, 1, isSpace) != "", "a space")
	m.Body = s.run(0, len(text), func(c byte) bool { return c != '\n' && c != '\r' })
	s.expect(s.pos == len(text), "the end of the message, which is one line")
	return m, s.err
}

// Parse5424 reads a message by RFC 5424. It sets no limit on the length of a part, and takes the spaces off the body.
func Parse5424(text string) (Message, error) {
	s := scanner{text: strings.TrimRightFunc(text, isBlank)}
	s.pos = len(s.text) - len(strings.TrimLeftFunc(s.text, isBlank))
	m := Message{Priority: s.priority()}
	if !s.has("0") {
		m.Version = s.run(1, 3, isDigit)
	}
	s.expect(m.Version != "", "a version such as 1")
	s.expect(s.take(" "), "a space")
	if start := s.pos; s.isoTime(true) {
		m.Timestamp = text[start:s.pos]
	} else {
		s.expect(s.take("-"), `a timestamp such as "2026-03-03T10:11:12Z", or "-"`)
	}
	m.Hostname, m.AppName, m.ProcID, m.MessageID = s.field("a host name"), s.field("an application's name"), s.field("a process id"), s.field("a message id")
	s.expect(s.take(" "), "a space")
	if !s.take("-") {
		s.expect(s.has("["), `structured data in brackets, or "-"`)
		for s.err == nil && s.take("[") {
			m.Data = append(m.Data, s.element())
		}
	}
	m.Body = strings.TrimPrefix(strings.TrimLeftFunc(s.text[s.pos:], isBlank), "\ufeff")
	return m, s.err
}
