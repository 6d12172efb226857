// Lists a record's fields once, for writing it as JSON and for reading it back.
//
// A record `T` has a function `template <typename F> void fields(T &, F Field)`, which calls
// `Field(name, member)` for each member. An enum has a function `spellings(E)`.
#pragma once

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace gpurace::runtime::stored {

/// Bytes that are not text.
struct Hex {
  std::string &Bytes;
};

template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept List = !Map<T> && std::ranges::range<T> && !std::same_as<T, std::string>;
template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

/// Found by argument-dependent lookup, which lets the lists of fields live in this namespace.
struct Writer {
  llvm::json::OStream &Out;

  template <typename T> void operator()(llvm::StringRef Name, T &&Member) {
    Out.attributeBegin(Name);
    write(Member);
    Out.attributeEnd();
  }

  template <typename T> void write(T &Value) {
    if constexpr (std::same_as<T, Hex>) {
      Out.value(llvm::toHex(Value.Bytes, true));
    } else if constexpr (std::same_as<T, std::string>) {
      Out.value(llvm::json::isUTF8(Value) ? Value : llvm::json::fixUTF8(Value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      Out.value(Value);
    } else if constexpr (std::is_enum_v<T>) {
      Out.value(spellings(Value, *this)[static_cast<size_t>(Value)]);
    } else if constexpr (Optional<T>) {
      Value ? write(*Value) : Out.value(nullptr);
    } else if constexpr (Map<T>) {
      Out.object([&] {
        for (auto &[Key, Item] : Value)
          (*this)(llvm::utostr(Key), itemOf(Value, Item, *this));
      });
    } else if constexpr (List<T>) {
      Out.array([&] {
        for (auto &Item : Value)
          write(Item);
      });
    } else {
      Out.object([&] { fields(Value, *this); });
    }
  }
};

struct Reader {
  const llvm::json::Object &From;
  llvm::json::Path Where;
  bool &Good;

  template <typename T> void operator()(llvm::StringRef Name, T &&Member) {
    const llvm::json::Value *Found = From.get(Name);
    if (Good && !Found)
      Where.field(Name).report("missing value");
    Good = Good && Found && read(*Found, Member, Where.field(Name));
  }

  template <typename T> bool read(const llvm::json::Value &Text, T &Value, llvm::json::Path At) {
    auto Expect = [&](bool Holds, llvm::StringLiteral What) {
      if (!Holds)
        At.report(What);
      return Holds;
    };
    if constexpr (std::same_as<T, Hex>) {
      std::optional<llvm::StringRef> Digits = Text.getAsString();
      return Expect(Digits && Digits->size() % 2 == 0 && llvm::tryGetFromHex(*Digits, Value.Bytes),
                    "expected pairs of hexadecimal digits");
    } else if constexpr (std::same_as<T, uint32_t>) {
      Value = Text.getAsUINT64().value_or(0);
      return Expect(Text.getAsUINT64() == Value, "expected an unsigned 32-bit integer");
    } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
      return llvm::json::fromJSON(Text, Value, At);
    } else if constexpr (std::is_enum_v<T>) {
      auto Names = spellings(Value, *this);
      auto Found = llvm::find(Names, Text.getAsString().value_or(""));
      Value = static_cast<T>(Found == Names.end() ? 0 : Found - Names.begin());
      return Expect(Found != Names.end(), "unknown name");
    } else if constexpr (Optional<T>) {
      return Text.getAsNull() || read(Text, Value.emplace(typename T::value_type{}), At);
    } else if constexpr (List<T>) {
      const llvm::json::Array *Items = Text.getAsArray();
      if constexpr (requires { Value.resize(0); })
        Value.resize(Items ? Items->size() : 0);
      return Expect(Items && Items->size() == Value.size(),
                    "expected an array of the right length") &&
             llvm::all_of(llvm::seq(Value.size()),
                          [&](size_t I) { return read((*Items)[I], Value[I], At.index(I)); });
    } else {
      const llvm::json::Object *Members = Text.getAsObject();
      if (!Expect(Members, "expected an object"))
        return false;
      Reader Inner{*Members, At, Good};
      if constexpr (Map<T>) {
        for (const auto &[Name, Item] : *Members)
          if (typename T::key_type Key = 0; llvm::to_integer(Name, Key, 10))
            Inner(Name, itemOf(Value, Value[Key], *this));
          else
            return Expect(false, "expected numbers as keys");
      } else {
        fields(Value, Inner);
      }
      return Good;
    }
  }
};

template <typename T> std::string write(const T &Record, int64_t Version) {
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  llvm::json::OStream Out(Stream, 1);
  Out.object([&] {
    Out.attribute("version", Version);
    // One list of fields serves both directions, and a writer changes none.
    fields(const_cast<T &>(Record), Writer{Out});
  });
  return Text + "\n";
}

/// The object that `Text` holds, if it has this version.
llvm::Expected<llvm::json::Object> parse(llvm::StringRef Text, int64_t Version);

template <typename T> llvm::Expected<T> read(llvm::StringRef Text, int64_t Version) {
  llvm::Expected<llvm::json::Object> Parsed = parse(Text, Version);
  if (!Parsed)
    return Parsed.takeError();
  T Record;
  llvm::json::Path::Root Root;
  bool Good = true;
  fields(Record, Reader{*Parsed, Root, Good});
  if (!Good)
    return Root.getError();
  return Record;
}

} // namespace gpurace::runtime::stored
