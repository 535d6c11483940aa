package dev.ratelimit.server.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class NginxIT extends RecipeContract {

  @Override
  String recipe() {
    return "nginx.conf";
  }

  @Override
  Program startProxy(Path recipe) throws IOException {
    Path main =
        Files.writeString(
            folder.resolve("main.conf"),
            """
        daemon off;
        master_process off;
        pid nginx.pid;
        error_log stderr;
        events {}
        http {
          access_log off;
          types { text/html html; }
          client_body_temp_path body;
          proxy_temp_path proxy;
          fastcgi_temp_path fastcgi;
          uwsgi_temp_path uwsgi;
          scgi_temp_path scgi;
          include nginx.conf;
        }
        """);
    return Program.start(
        Map.of(),
        List.of(
            Program.find("nginx"), "-p", folder.toString(), "-e", "stderr", "-c", main.toString()));
  }
}
