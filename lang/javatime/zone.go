package javatime

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must resolve on a machine that has no zone files
)

var (
	offsetID = regexp.MustCompile(`^(UTC|GMT|UT|)([+-])(?:(\d)|(\d\d)(?::([0-5]\d)(?::([0-5]\d))?|([0-5]\d)([0-5]\d)?)?)$`)
	regionID = regexp.MustCompile(`^[A-Z][a-z]+(/[A-Z][\w+-]*)+$`)
)

// cache keeps locations, since loading one reads a file. It stops growing at a size that holds every region.
type cache[K comparable] struct {
	mu sync.RWMutex
	m  map[K]*time.Location
}

func (c *cache[K]) get(key K) *time.Location {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.m[key]
}

func (c *cache[K]) put(key K, zone *time.Location) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.m == nil {
		c.m = map[K]*time.Location{}
	}
	if len(c.m) < 2048 {
		c.m[key] = zone
	}
}

type fixedKey struct {
	prefix  string
	seconds int
}

var (
	zonesByID  cache[string]
	fixedZones cache[fixedKey]
)

// Zone resolves an id as Java's ZoneId.of does: a region such as "Europe/Berlin", "UTC", "Z",
// or an offset such as "+02:00" or "GMT+8". Abbreviations such as "PST" are not ids.
func Zone(id string) (*time.Location, error) {
	if zone := zonesByID.get(id); zone != nil {
		return zone, nil
	}
	zone := loadZone(id)
	if zone == nil {
		return nil, fmt.Errorf(`%.100q is not a time zone; write a region like "America/Los_Angeles" or an offset like "+02:00"`, id)
	}
	zonesByID.put(strings.Clone(id), zone)
	return zone, nil
}

func loadZone(id string) *time.Location {
	if id == "Z" || id == "UT" {
		return fixedZone(strings.TrimPrefix(id, "Z"), 0)
	}
	if m := offsetID.FindStringSubmatch(id); m != nil {
		part := func(s string) int { n, _ := strconv.Atoi(m[2] + "0" + s); return n }
		seconds := part(m[3]+m[4])*3600 + part(m[5]+m[7])*60 + part(m[6]+m[8])
		if max(seconds, -seconds) > maxOffset {
			return nil
		}
		return fixedZone(m[1], seconds)
	}
	if zones().names[id] == nil && !regionID.MatchString(id) {
		return nil
	}
	zone, _ := time.LoadLocation(id)
	return zone
}

// fixedZone returns a location that is named by its Java id.
func fixedZone(prefix string, seconds int) *time.Location {
	key := fixedKey{prefix, seconds}
	zone := fixedZones.get(key)
	if zone == nil {
		zone = time.FixedZone(fixedID(prefix, seconds), seconds)
		fixedZones.put(key, zone)
	}
	return zone
}

func fixedID(prefix string, seconds int) string {
	if prefix == "" && seconds == 0 {
		return "Z"
	}
	return string(appendOffset([]byte(prefix), seconds, 5, ""))
}

// AtWall returns the instant at which clocks in zone show wall, which is held in UTC. As in Java,
// a time that occurs twice is the earlier one, and a time that is skipped moves forward by the length of the gap.
func AtWall(wall time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return wall
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	off := offsetAt(wall.Add(-24 * time.Hour))
	if after := offsetAt(wall.Add(-off)); after != off && offsetAt(wall.Add(-after)) == after {
		off = after
	}
	return wall.Add(-off).In(zone)
}

// localID is the region of time.Local, which Go does not tell, or "".
var localID = sync.OnceValue(func() string {
	link, _ := os.Readlink("/etc/localtime")
	_, id, _ := strings.Cut(link, "zoneinfo/")
	return id
})

// ZoneID returns the id of the zone that t is in, such as Europe/Oslo.
func ZoneID(t time.Time) string {
	id := t.Location().String()
	if id == "Local" {
		id = localID()
	}
	if id == "" {
		_, seconds := t.Zone()
		return fixedID("", seconds)
	}
	return id
}

func nameOf(t time.Time, generic bool, st style) string {
	id := ZoneID(t)
	list := zones().names[id]
	switch {
	case list == nil:
		return id
	case generic:
		return list[3*st+2]
	case isDaylight(t):
		return list[3*st+1]
	}
	return list[3*st]
}

// isDaylight counts the larger offset as daylight time, although some zone files call Irish winter so.
func isDaylight(t time.Time) bool {
	if id := ZoneID(t); id != "Europe/Dublin" && id != "Eire" {
		return t.IsDST()
	}
	_, seconds := t.Zone()
	return seconds > 0
}

//go:embed zones.txt
var zoneData string

type zoneWord struct{ word, id string }

type zoneTable struct {
	names map[string][]string // by id: standard, daylight and generic, short and then in full
	// What can be read, by its first letter: short names, full names, and ids.
	words [3][32][]zoneWord
}

const idWords = 2

var zones = sync.OnceValue(func() *zoneTable {
	t := &zoneTable{names: map[string][]string{}}
	add := func(list style, word, id string) {
		bucket := &t.words[list][word[0]%32]
		*bucket = append(*bucket, zoneWord{word, id})
	}
	for line := range strings.Lines(zoneData) {
		switch cols := strings.Split(strings.TrimSpace(line), "|"); cols[0] {
		case "zones":
			for id := range strings.FieldsSeq(cols[1]) {
				t.names[id] = cols[2:]
				add(idWords, id, id)
			}
		case "short", "full":
			st := short
			if cols[0] == "full" {
				st = full
			}
			for _, word := range cols[2:] {
				add(st, word, cols[1])
			}
		}
	}
	return t
})

// longest finds the longest id or name that stands at the scanner's position. A name wins over an equal id.
func (t *zoneTable) longest(s *scanner, it *item) (word, id string) {
	if s.pos == len(s.text) {
		return "", ""
	}
	for list := range t.words {
		if list != idWords && (it.kind == zoneID || style(list) != it.style) {
			continue
		}
		for _, w := range t.words[list][s.text[s.pos]%32] {
			if len(w.word) > len(word) && s.at(w.word) {
				word, id = w.word, w.id
			}
		}
	}
	return word, id
}
