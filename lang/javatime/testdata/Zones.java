// Writes zones.txt. From the package's folder: java testdata/Zones.java > zones.txt
import java.time.*;
import java.time.format.*;
import java.time.temporal.*;
import java.util.*;

class Zones {
    public static void main(String[] args) {
        System.out.println("# English time zone names (Unicode CLDR), written by testdata/Zones.java on Java " + Runtime.version().feature() + ".");
        System.out.println("# zones|ids|standard|daylight|generic|the same three in full");
        System.out.println("# short or full|id|the names that are read as this zone");
        var groups = new TreeMap<String, List<String>>();
        var readings = new TreeMap<String, TreeSet<String>>();
        for (String id : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
            if (id.startsWith("SystemV")) continue;
            var names = new ArrayList<String>();
            for (boolean full : new boolean[] {false, true}) {
                int style = full ? TimeZone.LONG : TimeZone.SHORT;
                TimeZone zone = TimeZone.getTimeZone(id);
                for (String name : List.of(zone.getDisplayName(false, style, Locale.US), zone.getDisplayName(true, style, Locale.US),
                        ZoneId.of(id).getDisplayName(full ? TextStyle.FULL : TextStyle.SHORT, Locale.US))) {
                    names.add(name);
                    if (name.matches("GMT[+-].*")) continue;
                    try {
                        ZoneId read = DateTimeFormatter.ofPattern(full ? "zzzz" : "z", Locale.US).parse(name, TemporalQueries.zoneId());
                        if (!read.getId().startsWith("SystemV")) readings.computeIfAbsent((full ? "full|" : "short|") + read, k -> new TreeSet<>()).add(name);
                    } catch (DateTimeException unreadable) {
                        // Java prints a few names that it cannot read.
                    }
                }
            }
            groups.computeIfAbsent(String.join("|", names), k -> new ArrayList<>()).add(id);
        }
        groups.forEach((names, ids) -> System.out.println("zones|" + String.join(" ", ids) + "|" + names));
        readings.forEach((zone, names) -> System.out.println(zone + "|" + String.join("|", names)));
    }
}
