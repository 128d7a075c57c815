// An element's properties as a table, bound to the members of its Settings struct.
#pragma once

#include <gst/gst.h>

#include <any>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include "gst/gobject/value_arrays.h"

namespace seamline::gst {

/// A value that the application's thread and the streaming thread share.
template <class Value>
class Locked {
 public:
  [[nodiscard]] Value get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  void set(Value value) {
    update([&](Value& held) { held = std::move(value); });
  }
  template <class Change>
  void update(Change&& change) {
    const std::scoped_lock lock(mutex_);
    change(value_);
  }

 private:
  mutable std::mutex mutex_;
  Value value_{};
};

/// The highest state in which a property may change.
enum class Mutable : unsigned {
  in_ready = GST_PARAM_MUTABLE_READY,
  while_playing = GST_PARAM_MUTABLE_PLAYING,
  by_controller = GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE,  ///< And while playing.
};

struct PropertyText {
  const char* name;
  const char* nick;
  const char* blurb;
};

using Getter = std::function<void(GObject*, GValue*)>;
using Setter = std::function<void(GObject*, const GValue*)>;

/// Installs any property; `set` is empty for a read-only one. Takes over the class's
/// set_property and get_property, so all of a class's properties must come through here.
void install_property(GObjectClass* klass, GParamSpec* spec, Getter get, Setter set = {});

/// Copies the member that a property stands for from one Settings to another.
template <class Settings>
using CopyMember = std::function<void(Settings& to, const Settings& from)>;

/// A CopyMember, for a property of a PropertyTable. Otherwise it is empty.
std::any& member_copier_of(GParamSpec* spec);

/// Installs a child's enum, int, string or boxed property as the class's own.
void forward_property(GObjectClass* klass, GParamSpec* original, GObject* (*child_of)(GObject*));

GParamFlags writable_flags(Mutable when);
inline constexpr auto read_only_flags = GParamFlags(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

template <class Enum>
struct Choice {
  Enum value;
  const char* nick;
  const char* description;
};

/// Registers an enum as plugin API, once for each name.
GType register_enum(const char* name, const std::vector<GEnumValue>& values);

template <class Enum>
GType enum_type(const char* name, std::initializer_list<Choice<Enum>> choices) {
  std::vector<GEnumValue> values;
  for (const auto& choice : choices) {
    values.push_back({static_cast<int>(choice.value), choice.description, choice.nick});
  }
  return register_enum(name, values);
}

/// Adds properties whose values, and defaults, are members of Settings.
template <class Settings>
class PropertyTable {
 public:
  using Locate = std::function<Locked<Settings>&(GObject*)>;
  using Changed = void (*)(GObject*);

  /// `changed` is called after each change, with no lock held.
  PropertyTable(GObjectClass* klass, Locate locate, Changed changed = nullptr)
      : klass_(klass), locate_(std::move(locate)), changed_(changed) {}

  void add(PropertyText text, std::string Settings::* member, Mutable when) {
    const std::string initial = Settings{}.*member;
    bind(
        g_param_spec_string(text.name, text.nick, text.blurb, or_null(initial),
                            writable_flags(when)),
        member,
        [](const GValue* value) {
          const char* string = g_value_get_string(value);
          return string != nullptr ? string : "";
        },
        [](GValue* value, const std::string& string) {
          g_value_set_string(value, or_null(string));
        });
  }

  void add(PropertyText text, bool Settings::* member, Mutable when) {
    bind(g_param_spec_boolean(text.name, text.nick, text.blurb, Settings{}.*member,
                              writable_flags(when)),
         member, g_value_get_boolean, g_value_set_boolean);
  }

  void add(PropertyText text, std::vector<int> Settings::* member, Mutable when) {
    const GParamFlags flags = writable_flags(when);
    GParamSpec* number = g_param_spec_int("number", "Number", "One", G_MININT, G_MAXINT, 0, flags);
    bind(gst_param_spec_array(text.name, text.nick, text.blurb, number, flags), member, integers_in,
         [](GValue* array, const std::vector<int>& numbers) { append_numbers(array, numbers); });
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void add(PropertyText text, Enum Settings::* member, GType type, Mutable when) {
    bind(g_param_spec_enum(text.name, text.nick, text.blurb, type,
                           static_cast<int>(Settings{}.*member), writable_flags(when)),
         member, g_value_get_enum,
         [](GValue* value, Enum choice) { g_value_set_enum(value, static_cast<int>(choice)); });
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void add(PropertyText text, Number Settings::* member, std::type_identity_t<Number> least,
           std::type_identity_t<Number> most, Mutable when) {
    const auto add_as = [&](auto make_spec, auto read, auto write) {
      bind(make_spec(text.name, text.nick, text.blurb, least, most, Settings{}.*member,
                     writable_flags(when)),
           member, read, write);
    };
    if constexpr (std::is_same_v<Number, double>) {
      add_as(g_param_spec_double, g_value_get_double, g_value_set_double);
    } else if constexpr (std::is_same_v<Number, int>) {
      add_as(g_param_spec_int, g_value_get_int, g_value_set_int);
    } else if constexpr (std::is_same_v<Number, unsigned>) {
      add_as(g_param_spec_uint, g_value_get_uint, g_value_set_uint);
    } else if constexpr (std::is_same_v<Number, std::int64_t>) {
      add_as(g_param_spec_int64, g_value_get_int64, g_value_set_int64);
    } else {
      static_assert(std::is_same_v<Number, std::uint64_t>);
      add_as(g_param_spec_uint64, g_value_get_uint64, g_value_set_uint64);
    }
  }

  /// For any other kind of value: read(const GValue*) and write(GValue*, value) convert it.
  template <class Value, class Read, class Write>
  void bind(GParamSpec* spec, Value Settings::* member, Read read, Write write) {
    install_property(
        klass_, spec,
        [=, locate = locate_](GObject* object, GValue* value) {
          write(value, locate(object).get().*member);
        },
        [=, locate = locate_, changed = changed_](GObject* object, const GValue* value) {
          locate(object).update(
              [&](Settings& settings) { settings.*member = static_cast<Value>(read(value)); });
          if (changed != nullptr) changed(object);
        });
    member_copier_of(spec) = CopyMember<Settings>(
        [=](Settings& to, const Settings& from) { to.*member = from.*member; });
  }

 private:
  static const char* or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  }

  GObjectClass* klass_;
  Locate locate_;
  Changed changed_;
};

}  // namespace seamline::gst
