package api

import "millrace/internal/flow"

// This file has the parts that do little but stand on the canvas: funnels, labels, and the placeholders of remote groups.

type funnelEntity struct {
	entity
	Component placed `json:"component"`
}

type funnelList struct {
	Funnels []funnelEntity `json:"funnels"`
}

type labelEntity struct {
	entity
	Dimensions dimensions `json:"dimensions"`
	ZIndex     int64      `json:"zIndex"`
	Component  label      `json:"component"`
}

type dimensions struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

type label struct {
	placed
	dimensions
	Label  string            `json:"label"`
	ZIndex int64             `json:"zIndex"`
	Style  map[string]string `json:"style"`
}

type labelInput struct {
	placing
	Label  *string            `json:"label,omitzero"`
	Width  *float64           `json:"width,omitzero"`
	Height *float64           `json:"height,omitzero"`
	ZIndex *int64             `json:"zIndex,omitzero"`
	Style  *map[string]string `json:"style,omitzero"`
}

type labelList struct {
	Labels []labelEntity `json:"labels"`
}

type remoteGroupEntity struct {
	entity
	Component remoteGroup `json:"component"`
}

type remoteGroup struct {
	placed
	Name             string   `json:"name"`
	Comments         string   `json:"comments"`
	Transmitting     bool     `json:"transmitting"`
	ValidationErrors []string `json:"validationErrors"`
}

type remoteGroupList struct {
	RemoteGroups []remoteGroupEntity `json:"remoteProcessGroups"`
}

var funnels = resource[*flow.Other, placing, funnelEntity]{
	kind:   flow.FunnelKind,
	render: func(c *call, f *flow.Other) funnelEntity { return funnelEntity{c.entity(f), placedOf(f)} },
	create: func(*edit, *placing) (*flow.Other, error) { return &flow.Other{}, nil },
	apply:  func(*edit, *flow.Other, *placing) error { return nil },
}

var labels = resource[*flow.Label, labelInput, labelEntity]{
	kind: flow.LabelKind,
	render: func(c *call, l *flow.Label) labelEntity {
		size := dimensions{l.Width, l.Height}
		return labelEntity{c.entity(l), size, l.ZIndex, label{placedOf(l), size, l.Text, l.ZIndex, l.Style}}
	},
	create: func(*edit, *labelInput) (*flow.Label, error) { return &flow.Label{}, nil },
	apply: func(_ *edit, l *flow.Label, in *labelInput) error {
		set(&l.Text, in.Label)
		set(&l.Width, in.Width)
		set(&l.Height, in.Height)
		set(&l.ZIndex, in.ZIndex)
		set(&l.Style, in.Style)
		return nil
	},
}

var remoteGroups = resource[*flow.Other, placing, remoteGroupEntity]{
	kind: flow.RemoteGroupKind,
	render: func(c *call, g *flow.Other) remoteGroupEntity {
		why := []string{"Millrace does not have site-to-site. This remote process group keeps its settings, and moves no data."}
		return remoteGroupEntity{c.entity(g), remoteGroup{placedOf(g), g.Name, g.Comments, false, why}}
	},
}

func init() {
	funnels.declare()
	declareList(funnels, func(list []funnelEntity) funnelList { return funnelList{list} })
	labels.declare()
	declareList(labels, func(list []labelEntity) labelList { return labelList{list} })
	remoteGroups.declareReadAndDelete()
	declareList(remoteGroups, func(list []remoteGroupEntity) remoteGroupList { return remoteGroupList{list} })
}
