package dev.ratelimit.server.system;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

class CaddyIT extends RecipeContract {

  @Override
  String recipe() {
    return "Caddyfile";
  }

  @Override
  Program startProxy(Path recipe) {
    return Program.start(
        Map.of("XDG_CONFIG_HOME", folder.toString(), "XDG_DATA_HOME", folder.toString()),
        List.of(Program.find("caddy"), "run", "--config", recipe.toString()));
  }
}
