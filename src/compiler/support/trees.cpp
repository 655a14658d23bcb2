// The parts of std::map, set and their kin that libstdc++ keeps in its library: a red-black tree
// (Cormen, Leiserson, Rivest and Stein, chapter 13). A tree's header is red. Its parent is the
// root, and its left and right are the first and the last node.

#include <map>

namespace {

using Node = std::_Rb_tree_node_base;
constexpr auto red = std::_S_red;
constexpr auto black = std::_S_black;

/// Half of each algorithm mirrors the other, so a side is a value.
Node*& child(Node* node, bool right) { return right ? node->_M_right : node->_M_left; }
bool is_red(const Node* node) { return node != nullptr && node->_M_color == red; }

Node* outermost(Node* node, bool right) {
  while (child(node, right) != nullptr) node = child(node, right);
  return node;
}

/// Makes `old`'s parent point to `node`.
void take_place(Node* old, Node* node, Node& header) {
  Node* parent = old->_M_parent;
  (parent == &header ? header._M_parent : child(parent, parent->_M_right == old)) = node;
  if (node != nullptr) node->_M_parent = parent;
}

void adopt(Node* parent, bool right, Node* node) {
  child(parent, right) = node;
  if (node != nullptr) node->_M_parent = parent;
}

/// Moves `node` down to that side.
void rotate(Node* node, bool right, Node& header) {
  Node* rising = child(node, !right);
  adopt(node, !right, child(rising, right));
  take_place(node, rising, header);
  adopt(rising, right, node);
}

Node* neighbour(Node* node, bool right) {
  if (child(node, right) != nullptr) return outermost(child(node, right), !right);
  Node* parent = node->_M_parent;
  for (; node == child(parent, right); parent = parent->_M_parent) node = parent;
  // From a root that is the last node, the climb passes the header and comes back.
  return right && node->_M_right == parent ? node : parent;
}

/// The paths through `node`, which may be null, have one black node too few.
void restore_height(Node* node, Node* parent, Node& header) {
  while (node != header._M_parent && !is_red(node)) {
    const bool side = node != parent->_M_left;
    Node* sibling = child(parent, !side);
    if (is_red(sibling)) {
      sibling->_M_color = black;
      parent->_M_color = red;
      rotate(parent, side, header);
      sibling = child(parent, !side);
    }
    if (!is_red(sibling->_M_left) && !is_red(sibling->_M_right)) {
      sibling->_M_color = red;
      node = parent;
      parent = parent->_M_parent;
      continue;
    }
    if (!is_red(child(sibling, !side))) {
      sibling->_M_color = red;
      rotate(sibling, !side, header);
      sibling = child(parent, !side);
    }
    sibling->_M_color = parent->_M_color;
    parent->_M_color = child(sibling, !side)->_M_color = black;
    rotate(parent, side, header);
    return;
  }
  if (node != nullptr) node->_M_color = black;
}

}  // namespace

namespace std {

Node* _Rb_tree_increment(Node* node) noexcept { return neighbour(node, true); }

Node* _Rb_tree_decrement(Node* node) noexcept {
  const bool is_header = is_red(node) && node->_M_parent->_M_parent == node;
  return is_header ? node->_M_right : neighbour(node, false);
}

const Node* _Rb_tree_increment(const Node* node) noexcept {
  return _Rb_tree_increment(const_cast<Node*>(node));
}

const Node* _Rb_tree_decrement(const Node* node) noexcept {
  return _Rb_tree_decrement(const_cast<Node*>(node));
}

void _Rb_tree_insert_and_rebalance(const bool left, Node* node, Node* parent,
                                   Node& header) noexcept {
  node->_M_color = red;
  node->_M_parent = parent;
  node->_M_left = node->_M_right = nullptr;
  if (parent == &header) {
    header._M_parent = header._M_left = header._M_right = node;
  } else {
    child(parent, !left) = node;
    if (child(&header, !left) == parent) child(&header, !left) = node;
  }
  while (node != header._M_parent && is_red(node->_M_parent)) {
    parent = node->_M_parent;
    Node* grandparent = parent->_M_parent;
    const bool side = parent == grandparent->_M_right;
    grandparent->_M_color = red;
    if (Node* uncle = child(grandparent, !side); is_red(uncle)) {
      parent->_M_color = uncle->_M_color = black;
      node = grandparent;
      continue;
    }
    if (node == child(parent, !side)) rotate(parent, side, header);
    child(grandparent, side)->_M_color = black;
    rotate(grandparent, !side, header);
    break;
  }
  header._M_parent->_M_color = black;
}

Node* _Rb_tree_rebalance_for_erase(Node* const node, Node& header) noexcept {
  const bool has_both = node->_M_left != nullptr && node->_M_right != nullptr;
  Node* leaving = has_both ? outermost(node->_M_right, false) : node;
  Node* heir = child(leaving, leaving->_M_left == nullptr);
  Node* parent = leaving->_M_parent;
  const bool was_red = is_red(leaving);
  take_place(leaving, heir, header);
  if (has_both) {
    if (parent == node) parent = leaving;
    take_place(node, leaving, header);
    adopt(leaving, false, node->_M_left);
    adopt(leaving, true, node->_M_right);
    leaving->_M_color = node->_M_color;
  } else {
    if (header._M_left == node) header._M_left = heir ? outermost(heir, false) : parent;
    if (header._M_right == node) header._M_right = heir ? outermost(heir, true) : parent;
  }
  if (!was_red) restore_height(heir, parent, header);
  return node;
}

}  // namespace std
