import com.bazaarvoice.jolt.Chainr;
import com.bazaarvoice.jolt.JsonUtils;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * Adds Jolt's answer to each line of {"chain": [...], "input": ...}: "output", or "error" with "spec" or "run".
 * With jolt-core and json-utils 0.1.8 and Jackson on the class path: java Ask.java < questions.jsonl > answers.jsonl
 */
public class Ask {
    public static void main(String[] args) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        for (String line; (line = in.readLine()) != null; ) {
            Map<String, Object> scratch = JsonUtils.jsonToMap(line);
            String stage = "spec", answer;
            try {
                Chainr chain = Chainr.fromSpec(scratch.get("chain"));
                stage = "run";
                answer = "\"output\":" + JsonUtils.toJsonString(chain.transform(scratch.get("input"), Map.of()));
            } catch (RuntimeException | StackOverflowError | OutOfMemoryError e) {
                answer = "\"error\":\"" + stage + "\"";
            }
            out.println(line.substring(0, line.lastIndexOf('}')) + "," + answer + "}");
        }
        out.flush();
    }
}
