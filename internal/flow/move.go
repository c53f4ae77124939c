package flow

import (
	"math"
	"slices"

	"millrace/internal/refusal"
)

// FreePlace returns a position in a group that is below all its members.
func (ps *Parts) FreePlace(group string) *Position {
	const rowHeight = 224 // a process group's card, and a gap
	var place *Position
	for _, member := range ps.Members(group) {
		at := member.Base().Position
		if at == nil {
			continue
		}
		bottom := at.Y + rowHeight
		if label, ok := member.(*Label); ok {
			bottom = max(bottom, at.Y+label.Height+48)
		}
		if place == nil {
			place = &Position{at.X, bottom}
		}
		place.X, place.Y = min(place.X, at.X), max(place.Y, bottom)
	}
	if place == nil {
		return &Position{}
	}
	return place
}

// Shift moves parts of the draft's own together, so that their top left corner is at a point.
func Shift(parts []Part, to Position) {
	var points []*Position
	corner := Position{math.Inf(1), math.Inf(1)}
	for _, part := range parts {
		if at := part.Base().Position; at != nil {
			points, corner = append(points, at), Position{min(corner.X, at.X), min(corner.Y, at.Y)}
		}
		if c, ok := part.(*Connection); ok {
			for i := range c.Bends {
				points = append(points, &c.Bends[i])
			}
		}
	}
	for i := 0; i < len(points) && !math.IsInf(corner.X, 1); i++ {
		points[i].X, points[i].Y = points[i].X+to.X-corner.X, points[i].Y+to.Y-corner.Y
	}
}

// Move moves members of one group into another, with the connections between them. A connection that would then
// cross the border of a group is led through new ports if addPorts allows it, and keeps its queue before its destination.
func (d *Draft) Move(members []Part, to *Group, addPorts bool) error {
	now, moved := d.Parts(), map[string]bool{}
	for _, member := range members {
		base := member.Base()
		if slices.ContainsFunc(Ancestry(now, to.ID), func(g *Group) bool { return g.ID == base.ID }) {
			return refusal.Conflict("%s cannot be moved into itself", SubjectOf(d, member))
		}
		if base.Kind != ConnectionKind {
			Edit(d, member).Base().GroupID, moved[base.ID] = to.ID, true
		}
	}
	for _, member := range members {
		if port, ok := d.Get(member.Base().ID).(*Port); ok && d.PortNameTaken(port, port.Name) {
			return refusal.Conflict("The process group %q has an %s named %q already", to.Name, port.Kind.Noun(), port.Name)
		}
	}
	touches := func(e Endpoint) bool {
		return moved[e.ID] || moved[e.GroupID] || !e.Remote() && moved[now.byID[e.ID].Base().GroupID]
	}
	for _, c := range OfKind[*Connection](now.Within(now.root), ConnectionKind) {
		inMovedGroup := moved[c.GroupID]
		if (touches(c.Source) || touches(c.Destination)) && !inMovedGroup {
			if err := d.Reroute(Edit(d, c), addPorts); err != nil {
				return err
			}
		}
	}
	return nil
}

// side returns the group in which a connection can have some end: a port of the given kind is reached from outside its own.
func (d *Draft) side(e Endpoint, fromOutside Kind) string {
	if e.Remote() {
		return d.Get(e.GroupID).Base().GroupID
	}
	base := d.Get(e.ID).Base()
	if base.Kind == fromOutside {
		return d.Get(base.GroupID).Base().GroupID
	}
	return base.GroupID
}

// Reroute puts a connection of the draft's own into the group of its ends, or leads it through ports if they are in two.
func (d *Draft) Reroute(c *Connection, addPorts bool) error {
	up, down := Ancestry(d, d.side(c.Source, OutputPortKind)), Ancestry(d, d.side(c.Destination, InputPortKind))
	if len(up) == 0 || len(down) == 0 {
		return refusal.Conflict("%s would end at a port of the root group, from outside", SubjectOf(d, c))
	}
	c.GroupID = down[0].ID
	for len(up) > 0 && len(down) > 0 && up[len(up)-1].ID == down[len(down)-1].ID {
		up, down = up[:len(up)-1], down[:len(down)-1]
	}
	if len(up)+len(down) > 0 && !addPorts {
		return refusal.Conflict("%s would cross the border of a process group. Move both its ends, or delete it first", SubjectOf(d, c))
	}
	from, to := titleOfEnd(d, c.Source), titleOfEnd(d, c.Destination)
	for _, g := range up {
		d.leadThrough(c, g, OutputPortKind, "To "+to)
	}
	for _, g := range slices.Backward(down) {
		d.leadThrough(c, g, InputPortKind, "From "+from)
	}
	return nil
}

// leadThrough gives a group a new port, connects c's source to that, and makes it c's source instead.
func (d *Draft) leadThrough(c *Connection, g *Group, kind Kind, name string) {
	port := &Port{Common: Common{ID: NewID(), Kind: kind, GroupID: g.ID, Position: d.Parts().FreePlace(g.ID)}}
	if to := d.Get(c.Destination.ID); kind == InputPortKind && to != nil && to.Base().GroupID == g.ID && to.Base().Position != nil {
		port.Position = &Position{to.Base().Position.X - 520, to.Base().Position.Y + 40}
	}
	port.Name = Distinct(name, func(name string) bool { return d.PortNameTaken(port, name) })
	port.State = Running // the way was open before
	d.put(port)
	feed := &Connection{
		Common: Common{ID: NewID(), Kind: ConnectionKind, GroupID: d.side(c.Source, OutputPortKind)},
		Source: c.Source, Destination: Endpoint{ID: port.ID}, Relationships: c.Relationships,
	}
	d.put(feed)
	c.Source, c.Relationships, c.Bends = feed.Destination, []string{""}, nil
}
