import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;

/** Posts each file to the address before it, with the default client, which offers to upgrade to HTTP/2. */
class Post {
    public static void main(String[] given) throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        for (int at = 1; at < given.length; at += 2) {
            HttpRequest request = HttpRequest.newBuilder(URI.create(given[at]))
                .headers("Content-Type", "text/csv", "Authorization", "Bearer " + given[0])
                .POST(HttpRequest.BodyPublishers.ofFile(Path.of(given[at + 1])))
                .build();
            System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
