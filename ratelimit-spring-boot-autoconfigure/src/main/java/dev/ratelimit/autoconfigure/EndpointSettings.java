package dev.ratelimit.autoconfigure;

import dev.ratelimit.Caller;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Names;
import dev.ratelimit.support.Sha256;
import dev.ratelimit.web.address.ClientAddresses;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings in force, for the endpoint. */
record EndpointSettings(
    SettingsInForce settings, @Override Map<String, String> store, boolean withResolver)
    implements SettingsView {

  @Override
  public Map<String, Object> placementOf(Policy policy) {
    Map<String, Object> view = new LinkedHashMap<>();
    for (PathPolicy paths : settings.get().pathPolicies()) {
      if (paths.policy() == policy) {
        view.put("paths", texts(paths.paths()));
        view.put("excludePaths", texts(paths.excluded()));
        view.put(
            "costs",
            paths.costs().stream()
                .map(cost -> Map.of("paths", texts(cost.paths()), "cost", cost.cost()))
                .toList());
      }
    }
    return view;
  }

  @Override
  public @Nullable Caller apiKeyOwner(String idOrKey) {
    Map<String, Caller> owners = settings.get().apiKeys();
    String id = Names.canonical(idOrKey);
    return owners.values().stream()
        .filter(owner -> Names.canonical(owner.id()).equals(id))
        .findFirst()
        .orElseGet(() -> owners.get(Sha256.hex(idOrKey)));
  }

  @Override
  public @Nullable LimitKey address(String text) {
    return ClientAddresses.countedAs(text);
  }

  @Override
  public Map<String, String> clientAddress() {
    ClientAddresses addresses = settings.get().addresses();
    Map<String, String> view = new LinkedHashMap<>();
    view.put("header", addresses.header().name());
    view.put("trustedProxies", addresses.proxies().description());
    String warning = addresses.warning();
    if (warning != null) {
      view.put("warning", warning);
    }
    return view;
  }

  @Override
  public Access accessOf(LimitKey limitKey) {
    Settings now = settings.get();
    return limitKey.kind() == LimitKey.Kind.ADDRESS
        ? now.addresses().accessOf(limitKey)
        : now.listed(withResolver).accessOf(limitKey);
  }

  @Override
  public @Nullable String refusedChange() {
    return settings.refusedChange();
  }

  private static List<String> texts(List<Route> routes) {
    return routes.stream().map(Route::toString).toList();
  }
}
