// Describes a type by what a caller must know of it. Claim.java describes a binding in the same words.
#include <cstddef>
#include <cstdio>
#include <string>
#include <type_traits>

#define QUOTED(name) #name
#define SYMBOL(name) std::string(QUOTED(name))

template <class T> std::string shape() {
    if constexpr (std::is_void_v<T>) {
        return "void";
    } else if constexpr (std::is_pointer_v<T>) {
        return "pointer";
    } else if constexpr (std::is_array_v<T>) {
        return shape<std::remove_extent_t<T>>() + "[" + std::to_string(std::extent_v<T>) + "]";
    } else {
        std::string kind = std::is_union_v<T>            ? "union"
                           : std::is_class_v<T>          ? "struct"
                           : std::is_floating_point_v<T> ? "float"
                                                         : "int";
        return kind + std::to_string(sizeof(T)) + "/" + std::to_string(alignof(T));
    }
}

template <class Result, class... Parameters> std::string signature(Result (*)(Parameters...)) {
    return ((shape<Result>() + " of") + ... + (" " + shape<Parameters>()));
}

template <class Result, class... Parameters> std::string signature(Result (*)(Parameters..., ...)) {
    return ((shape<Result>() + " of") + ... + (" " + shape<Parameters>())) + " ...";
}

// Takes the function's type alone, so nothing has to be linked.
#define SIGNATURE(name) signature(static_cast<decltype(&name)>(nullptr))
#define SLOT(Table, name) signature(decltype(Table::name){})
#define MEMBER(Type, path) \
    (shape<decltype(static_cast<Type *>(nullptr)->path)>() + " at " + std::to_string(offsetof(Type, path)))
#define NUMBER(expression) std::to_string((long long)(expression))
