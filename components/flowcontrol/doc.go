// Package flowcontrol holds the processors that pace, order, spread, repeat and watch FlowFiles, and leave their content alone.
package flowcontrol
