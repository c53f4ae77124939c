// Package loglevel is the property by which users choose the level of a message, in NiFi's words.
package loglevel

import "millrace/proc"

var levels = map[string]proc.Level{
	"TRACE": proc.Trace, "DEBUG": proc.Debug, "INFO": proc.Info, "WARN": proc.Warn, "ERROR": proc.Error, "FATAL": proc.Error,
}

// Declare declares such a property.
func Declare(s *proc.Spec, name string) *proc.Prop[string] {
	return s.Enum(name, "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "NONE")
}

// Log logs a message at the level of that name, or not at all for NONE.
func Log(c *proc.Ctx, name, message string) {
	if level, ok := levels[name]; ok {
		c.Log(level, message)
	}
}
